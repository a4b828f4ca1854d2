#include "symbols/name.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/array.h"
#include "symbols/demangle.h"

const struct source_frame *symbols_find_frames(const struct symbols *symbols, uint64_t address,
                                               bool is_entry, struct source_frames *frames)
{
    size_t i = 0;

    frames->count = 0;
    frames->items[0] = (struct source_frame){0};
    if (symbols->lines)
        symbols->line_reader->find(symbols->lines, address, is_entry, frames);
    while (i + 1 < frames->count && frames->items[i].is_system)
        i++;
    return &frames->items[i];
}

const char *symbols_find_owner(const struct symbols *symbols, uint64_t address)
{
    return symbols->lines ? symbols->line_reader->find_owner(symbols->lines, address) : NULL;
}

/* A function that is not inlined goes by its symbol, which tells more than its plain name. */
static struct source_frame source_of(const struct symbols *symbols, uint64_t address)
{
    struct source_frames frames;
    bool is_entry = false;
    const char *symbol = binary_function_at(symbols->binary, address, &is_entry);
    const struct source_frame *found = symbols_find_frames(symbols, address, is_entry, &frames);
    struct source_frame frame = *found;
    bool is_inlined = found + 1 < frames.items + frames.count;

    if (symbol && !(is_inlined && frame.function))
        frame.function = symbol;
    return frame;
}

/* The body of a construct is a function of the compiler's making. If its name does not tell whose
 * it is, the parallel region around it does, or else its place in the source. */
static const char *source_function(const struct code *code, const struct symbols *symbols)
{
    const char *symbol = source_of(symbols, code->addresses[0]).function;

    for (size_t i = 1; symbol && is_anonymous_body(symbol) && i < code->depth; i++)
        symbol = source_of(symbols, code->addresses[i]).function;
    if (symbol && is_anonymous_body(symbol))
        symbol = symbols_find_owner(symbols, code->addresses[0]);
    if (!symbol && code->caller) /* a stripped library knows only the functions it exports */
        symbol = source_of(symbols, code->caller).function;
    return symbol ? symbol : "";
}

static void remove_clone_suffix(char *function)
{
    static const char *const suffixes[] = {" [clone .", "._omp_fn", ".omp_outlined", ".constprop.",
                                           ".isra.",    ".part.",   ".cold"};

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
    bool is_entry;
    const char *address = strchr(unnamed, ' ');

    if (kind == KIND_FUNCTION || !address || !symbols->binary) {
        const char *symbol =
            symbols->binary ? binary_function_at(symbols->binary, code->addresses[0], &is_entry)
                            : NULL;
        return tare_demangle(name, symbol ? symbol : unnamed);
    }
    tare_demangle(function, source_function(code, symbols));
    remove_clone_suffix(function);

    struct source_frame place = source_of(symbols, code->addresses[0]);
    int length =
        snprintf(name, TRACE_TEXT_MAX + 1, "%.*s%s%.2000s", (int)MIN(address - unnamed, 64),
                 unnamed, function[0] ? " " : "", function);
    if (place.file && place.line)
        snprintf(name + length, TRACE_TEXT_MAX + 1 - length, " %s:%d", place.file, place.line);
    else
        snprintf(name + length, TRACE_TEXT_MAX + 1 - length, "%s", address);
}
