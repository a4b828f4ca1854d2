#include "symbols/name.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/array.h"
#include "symbols/demangle.h"

/* The body of a construct is a function of the compiler's making. GCC names it after the program's
 * own; older clangs do not, and then the parallel region around it tells. */
static void find_source_function(char function[TRACE_TEXT_MAX + 1], const struct code *code,
                                 const struct binary *binary)
{
    static const char *const suffixes[] = {" [clone .", "._omp_fn", ".omp_outlined"};
    const char *symbol = ".";
    bool is_entry;

    for (size_t i = 0; symbol && symbol[0] == '.'; i++)
        symbol = i < code->depth ? binary_function_at(binary, code->addresses[i], &is_entry) : NULL;
    if (!symbol && code->caller) /* a stripped library knows only the functions it exports */
        symbol = binary_function_at(binary, code->caller, &is_entry);
    tare_demangle(function, symbol ? symbol : "");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(function, suffixes[i]);
        if (suffix)
            *suffix = '\0';
    }
}

void tare_name_code(char name[TRACE_TEXT_MAX + 1], const char *unnamed, enum trace_kind kind,
                    const struct code *code, const struct symbols *symbols)
{
    char function[TRACE_TEXT_MAX + 1];
    bool is_entry = false;
    struct source_line line = {0};
    const char *address = strchr(unnamed, ' ');
    const char *symbol =
        symbols->binary ? binary_function_at(symbols->binary, code->addresses[0], &is_entry) : NULL;

    if (kind == KIND_FUNCTION || !address || !symbols->binary)
        return tare_demangle(name, symbol ? symbol : unnamed);
    find_source_function(function, code, symbols->binary);
    if (symbols->lines)
        line = symbols->line_reader->find(symbols->lines, code->addresses[0], is_entry);

    int length =
        snprintf(name, TRACE_TEXT_MAX + 1, "%.*s%s%.2000s", (int)MIN(address - unnamed, 64),
                 unnamed, function[0] ? " " : "", function);
    if (line.file)
        snprintf(name + length, TRACE_TEXT_MAX + 1 - length, " %s:%d", line.file, line.number);
    else
        snprintf(name + length, TRACE_TEXT_MAX + 1 - length, "%s", address);
}
