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

enum {
    ALL_NATIVES = -1
};

/* Without the spaces around it; empty after the last. */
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

/* Evaluates a postfix formula such as "N0|N1|2|*|+|", where the native event of this index has
 * `value`, and the others 0. False if the formula is not understood. */
static bool evaluate(const char *formula, int native, double value, double *result)
{
    double stack[PERF_TERMS_MAX];
    int depth = 0;

    for (const char *at = formula + strspn(formula, "| "); *at; at += strspn(at, "| ")) {
        if (strchr("+-*/", *at)) {
            if (depth < 2)
                return false;
            depth--;
            stack[depth - 1] = apply(*at, stack[depth - 1], stack[depth]);
        } else if (depth == PERF_TERMS_MAX || !strchr("N0123456789", *at)) {
            return false;
        } else if (*at == 'N') {
            bool has_value = native == ALL_NATIVES || strtol(at + 1, NULL, 10) == native;
            stack[depth++] = has_value ? value : 0;
        } else {
            stack[depth++] = (double)strtol(at, NULL, 10);
        }
        at += strcspn(at, "|");
    }
    if (depth != 1)
        return false;
    *result = stack[0];
    return true;
}

/* Products and quotients of events are refused, since they do not add up over calls. An event's
 * factor is the result when it alone is 1. The formula is a sum if, with all events at 2, it gives
 * twice the sum of the factors. */
static bool find_factors(const char *formula, struct preset *preset)
{
    double sum = 0, of_all;

    for (int i = 0; i < preset->count; i++) {
        if (!evaluate(formula, i, 1, &preset->factors[i]))
            return false;
        sum += preset->factors[i];
    }
    if (!evaluate(formula, ALL_NATIVES, 2, &of_all))
        return false;
    return of_all == 2 * sum;
}

static int read_definition(char *row, struct preset *preset)
{
    const char *kind = next_field(&row);
    const char *formula = strcasecmp(kind, "DERIVED_POSTFIX") == 0 ? next_field(&row) : NULL;
    bool subtracts = strcasecmp(kind, "DERIVED_SUB") == 0;

    preset->count = 0;
    for (;;) {
        const char *native = next_field(&row);
        if (!*native || fnmatch("@(NOTE|[SL]DESC)", native, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            break;
        if (preset->count == PERF_TERMS_MAX)
            return -ENOTSUP;
        snprintf(preset->natives[preset->count], sizeof *preset->natives, "%s", native);
        preset->factors[preset->count] = subtracts && preset->count ? -1 : 1;
        preset->count++;
    }
    bool is_sum =
        subtracts || strcasecmp(kind, "DERIVED_ADD") == 0 || strcasecmp(kind, "NOT_DERIVED") == 0;
    if (formula)
        is_sum = find_factors(formula, preset);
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
            /* Several such rows may head one list of presets. */
            if (follows_preset || !applies)
                applies = strcasecmp(next_field(&row), processor) == 0;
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
