#include "symbols/name.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/array.h"
#include "symbols/demangle.h"

enum {
    /* The longest parts of a name, so that together they fit TRACE_TEXT_MAX. */
    PREFIX_MAX = 64,
    FUNCTION_MAX = 2000,
    FILE_MAX = 255,
    PLACE_MAX = 512
};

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

bool symbols_find_owner(const struct symbols *symbols, uint64_t address,
                        char name[TRACE_TEXT_MAX + 1])
{
    return symbols->lines && symbols->line_reader->find_owner(symbols->lines, address, name);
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

/* The compiler makes a function of the body of a construct. If its name does not tell from which
 * function it came, the parallel region around it does, or else its place in the source. */
static void find_source_function(char function[TRACE_TEXT_MAX + 1], const struct code *code,
                                 const struct symbols *symbols)
{
    char owner[TRACE_TEXT_MAX + 1];
    const char *symbol = source_of(symbols, code->addresses[0]).function;

    for (size_t i = 1; symbol && is_anonymous_body(symbol) && i < code->depth; i++)
        symbol = source_of(symbols, code->addresses[i]).function;
    if (symbol && is_anonymous_body(symbol))
        symbol = symbols_find_owner(symbols, code->addresses[0], owner) ? owner : NULL;
    if (!symbol && code->caller) /* a stripped library knows only the functions it exports */
        symbol = source_of(symbols, code->caller).function;
    tare_demangle(function, symbol ? symbol : "");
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

static const char *symbol_at(const struct symbols *symbols, uint64_t address)
{
    bool is_entry;

    return symbols->binary ? binary_function_at(symbols->binary, address, &is_entry) : NULL;
}

void tare_name_code(char name[TRACE_TEXT_MAX + 1], const char *unnamed, enum trace_kind kind,
                    const struct code *code, const struct symbols *symbols)
{
    char function[TRACE_TEXT_MAX + 1], place[PLACE_MAX];
    const char *address = strchr(unnamed, ' ');

    if (kind == KIND_FUNCTION || !address || !symbols->binary) {
        const char *symbol = symbol_at(symbols, code->addresses[0]);
        tare_demangle(name, symbol ? symbol : unnamed);
        return;
    }
    find_source_function(function, code, symbols);
    remove_clone_suffix(function);

    struct source_frame frame = source_of(symbols, code->addresses[0]);
    if (frame.file && frame.line)
        snprintf(place, sizeof place, "%.*s:%d", FILE_MAX, frame.file, frame.line);
    else
        snprintf(place, sizeof place, "%s", address + 1);
    /* The name of an MPI call's caller is later split into its parts; see format/code.h. */
    bool needs_tab = kind == KIND_MPI && strchr(place, ' ');
    snprintf(name, TRACE_TEXT_MAX + 1, "%.*s%s%.*s%c%s", (int)MIN(address - unnamed, PREFIX_MAX),
             unnamed, function[0] || needs_tab ? " " : "", FUNCTION_MAX, function,
             needs_tab ? '\t' : ' ', place);
}
