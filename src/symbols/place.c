#include "symbols/place.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/filter.h"
#include "symbols/stripped.h"

/* Together with a line and three tabs, they fit TRACE_TEXT_MAX. */
enum {
    FUNCTION_MAX = 2000,
    SUFFIX_MAX = 100,
    INLINED_MAX = 1600,
    FILE_MAX = 255
};

/* Leaves out the version of a symbol, as in "exp@@GLIBC_2.29". */
static void demangle_until(char name[TRACE_TEXT_MAX + 1], const char *symbol, const char *ends)
{
    char start[TRACE_TEXT_MAX + 1];

    snprintf(start, sizeof start, "%.*s", (int)strcspn(symbol, ends), symbol);
    tare_demangle(name, start);
    name[FUNCTION_MAX] = '\0';
}

/* The suffix is added after the cut, so that the clones of a long name stay apart. */
static void name_clone(char name[TRACE_TEXT_MAX + 1], const char *symbol, const char *suffix)
{
    demangle_until(name, symbol, ".@");
    sprintf(name + strlen(name), " [clone %.*s]", SUFFIX_MAX, suffix);
}

static void name_symbol(char name[TRACE_TEXT_MAX + 1], const char *symbol, uint64_t address,
                        const struct symbols *symbols)
{
    char owner[TRACE_TEXT_MAX + 1];
    const char *suffix = symbol + strcspn(symbol, ".@");

    if (is_anonymous_body(symbol) && symbols_find_owner(symbols, address, owner))
        name_clone(name, owner, symbol);
    else if (strncmp(symbol, "_Z", 2) == 0 && *suffix == '.')
        name_clone(name, symbol, suffix);
    else
        demangle_until(name, symbol, "@");
}

static void name_function(char name[TRACE_TEXT_MAX + 1], const char *unnamed, uint64_t address,
                          const struct symbols *symbols)
{
    bool is_entry;
    const char *symbol = binary_function_at(symbols->binary, address, &is_entry);

    if (symbol) {
        name_symbol(name, symbol, address, symbols);
        return;
    }

    const char *plus = strrchr(unnamed, '+');
    const char *target = stripped_stub_target(symbols->binary, address);
    char binary_name[FILE_MAX + 16];
    snprintf(binary_name, sizeof binary_name, "%.*s", plus ? (int)(plus - unnamed) : FILE_MAX,
             unnamed);
    if (target) {
        demangle_until(name, *target ? target : binary_name, "@");
        stpcpy(name + strlen(name), "@plt");
        return;
    }

    uint64_t start = stripped_function_start(symbols->binary, address);
    if (start)
        symbol = binary_function_at(symbols->binary, start, &is_entry);
    if (start && !symbol)
        symbol = stripped_chosen_function(symbols->binary, start);
    if (symbol)
        name_symbol(name, symbol, address, symbols);
    else
        sprintf(name, "%s+%#" PRIx64, binary_name, start ? start : address);
}

/* From "double Grid::at<2>(int) const" it makes "Grid::at<2>". */
static const char *without_parameters(char name[TRACE_TEXT_MAX + 1], const char *symbol)
{
    int depth = 0;

    tare_demangle(name, symbol);
    if (strcmp(name, symbol) == 0)
        return name;
    char *start = name + (tare_name_after_type(name) - name);
    for (char *at = strrchr(start, ')'); at && at > start; at--) {
        if (*at == ')')
            depth++;
        else if (*at == '(')
            depth--;
        if (!depth) {
            *at = '\0';
            break;
        }
    }
    return start;
}

static void name_inlined(char chain[TRACE_TEXT_MAX + 1], const struct source_frames *frames)
{
    char name[TRACE_TEXT_MAX + 1];

    chain[0] = '\0';
    for (size_t i = frames->count; i > 1; i--) {
        const struct source_frame *frame = &frames->items[i - 2];
        size_t length = strlen(chain);
        if (length < INLINED_MAX && frame->function && !frame->is_system &&
            !is_anonymous_body(frame->function))
            sprintf(chain + length, "%s%.*s", length ? INLINED_JOINT : "", INLINED_MAX,
                    without_parameters(name, frame->function));
    }
}

/* Appends the text and a tab, and returns the new end. */
static char *add_field(char *end, const char *text, size_t size_max)
{
    for (size_t i = 0; text && text[i] && i < size_max; i++)
        *end++ = (char)(text[i] == '\t' ? ' ' : text[i]);
    return stpcpy(end, "\t");
}

void name_sampled_address(char name[TRACE_TEXT_MAX + 1], const char *unnamed, uint64_t address,
                          const struct symbols *symbols)
{
    char function[TRACE_TEXT_MAX + 1], inlined[TRACE_TEXT_MAX + 1];
    struct source_frames frames;

    if (!symbols->binary) {
        snprintf(name, TRACE_TEXT_MAX + 1, "%s", unnamed);
        return;
    }
    const struct source_frame *place = symbols_find_frames(symbols, address, false, &frames);
    name_function(function, unnamed, address, symbols);
    name_inlined(inlined, &frames);

    char *end = add_field(name, function, sizeof function);
    end = add_field(end, inlined, INLINED_MAX);
    end = add_field(end, place->file, FILE_MAX);
    if (place->file && place->line)
        sprintf(end, "%d", place->line);
}
