/* Rows "CPU,NAME" are followed by those processors' rows "PRESET,NAME,KIND,[FORMULA,]NATIVE,...".
 * A later row replaces an earlier one. */
#include "events/presets.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *next_field(char **row)
{
    char *field = *row ? strsep(row, ",") : NULL;

    if (!field)
        return "";
    field += strspn(field, " \t");
    field[strcspn(field, "\r\n")] = '\0';
    for (char *end = field + strlen(field); end > field && strchr(" \t", end[-1]);)
        *--end = '\0';
    return field;
}

static double apply(char sign, double left, double right)
{
    switch (sign) {
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    default:
        return left / right;
    }
}

/* Of a postfix formula such as "N0|N1|2|*|+|", where native `number` is `value` and the others 0.
 */
static bool evaluate(const char *formula, int number, double value, double *result)
{
    double stack[PERF_TERMS_MAX];
    int depth = 0;

    for (const char *at = formula; *(at += strspn(at, "| ")); at += strcspn(at, "|")) {
        bool is_operator = strchr("+-*/", *at);
        if (is_operator ? depth < 2 : depth == PERF_TERMS_MAX || !strchr("N0123456789", *at))
            return false;
        if (is_operator) {
            depth--;
            stack[depth - 1] = apply(*at, stack[depth - 1], stack[depth]);
        } else if (*at == 'N') {
            stack[depth++] = strtol(at + 1, NULL, 10) == number || number < 0 ? value : 0;
        } else {
            stack[depth++] = (double)strtol(at, NULL, 10);
        }
    }
    *result = depth == 1 ? stack[0] : 0;
    return depth == 1;
}

/* Products and quotients of events are refused, since they do not add up over calls. */
static bool find_factors(const char *formula, struct preset *preset)
{
    double sum = 0, of_all;

    for (int i = 0; i < preset->count; i++) {
        if (!evaluate(formula, i, 1, &preset->factors[i]))
            return false;
        sum += preset->factors[i];
    }
    return evaluate(formula, -1, 2, &of_all) && of_all == 2 * sum;
}

static int read_definition(char *row, struct preset *preset)
{
    const char *kind = next_field(&row);
    const char *formula = strcasecmp(kind, "DERIVED_POSTFIX") == 0 ? next_field(&row) : NULL;
    bool subtracts = strcasecmp(kind, "DERIVED_SUB") == 0;

    preset->count = 0;
    for (const char *native; *(native = next_field(&row)); preset->count++) {
        if (fnmatch("@(NOTE|[SL]DESC)", native, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            break;
        if (preset->count == PERF_TERMS_MAX)
            return -ENOTSUP;
        snprintf(preset->natives[preset->count], sizeof *preset->natives, "%s", native);
        preset->factors[preset->count] = subtracts && preset->count ? -1 : 1;
    }
    bool is_sum = formula ? find_factors(formula, preset)
                          : subtracts || strcasecmp(kind, "DERIVED_ADD") == 0 ||
                                strcasecmp(kind, "NOT_DERIVED") == 0;
    return is_sum && preset->count ? 0 : -ENOTSUP;
}

int preset_find(const char *name, const char *processor, struct preset *preset)
{
    const char *path = secure_getenv("PAPI_CSV_EVENT_FILE");
    FILE *table = fopen(path && *path ? path : PAPI_PRESETS, "re");
    bool applies = false, follows_preset = false;
    char *line = NULL;
    int result = -ENODEV;

    if (!table)
        return -ENOENT;
    for (size_t size = 0; getline(&line, &size, table) > 0;) {
        char *row = line;
        const char *key = next_field(&row);
        if (strcasecmp(key, "CPU") == 0) {
            applies = (applies && !follows_preset) || strcasecmp(next_field(&row), processor) == 0;
            follows_preset = false;
        } else if (strcasecmp(key, "PRESET") == 0) {
            follows_preset = true;
            if (applies && strcasecmp(next_field(&row), name) == 0)
                result = read_definition(row, preset);
        }
    }
    free(line);
    fclose(table);
    return result;
}
