/* Looks up the names that a program left as addresses. format/code.h has their form. */
#include <stdlib.h>
#include <string.h>

#include "format/reader/private.h"
#include "symbols/place.h"

static struct symbols open_symbols(const struct code *code)
{
    struct symbols symbols = {.binary = tare_binary_open(code->path, code->stamp)};

#ifdef HAVE_DW
    symbols.line_reader = &tare_line_reader;
    if (symbols.binary)
        symbols.lines = tare_line_reader.open(tare_binary_debug_path(symbols.binary));
#endif
    return symbols;
}

/* NULL when memory runs out. */
static const struct symbols *symbols_of(struct reader *reader, const struct code *code)
{
    const char *path = reader_keep_text(reader, code->path);
    uint64_t *number = path ? tare_map_add(&reader->binaries, (uintptr_t)path, code->stamp) : NULL;

    if (!number)
        return NULL;
    if (!*number) {
        struct symbols *symbols = ARRAY_APPEND(&reader->symbols);
        if (!symbols)
            return NULL;
        *symbols = open_symbols(code);
        *number = reader->symbols.count;
        if (!symbols->binary && !reader->changed_binary)
            reader->changed_binary = path;
    }
    return &reader->symbols.items[*number - 1];
}

/* Returns its index of the trace's names. Ranks share their addresses, so each is done once. */
static int look_up(struct reader *reader, struct trace_name unnamed)
{
    uint64_t *known =
        tare_map_add(&reader->looked_up, (uintptr_t)unnamed.text, (uintptr_t)unnamed.unit);
    char text[TRACE_TEXT_MAX + 1];
    struct code code;

    if (!known)
        return reader_out_of_memory(reader);
    if (*known) {
        reader->trace.names.items[*known - 1].flags |= unnamed.flags & NAME_SWITCHED_OFF;
        return (int)*known - 1;
    }

    struct trace_name name = {.text = unnamed.text,
                              .unit = "",
                              .kind = unnamed.kind,
                              .flags = unnamed.flags & (NAME_SWITCHED_OFF | NAME_PLACE),
                              .callee = TRACE_NO_NAME};
    if (tare_code_parse(&code, unnamed.unit)) {
        const struct symbols *symbols = symbols_of(reader, &code);
        if (!symbols)
            return reader_out_of_memory(reader);
        if (unnamed.flags & NAME_PLACE)
            name_sampled_address(text, unnamed.text, code.addresses[0], symbols);
        else
            tare_name_code(text, unnamed.text, unnamed.kind, &code, symbols);
        name.text = text;
    }
    int index = reader_add_name(reader, name);
    *known = index < 0 ? 0 : index + 1;
    return index;
}

int file_look_up_names(struct trace_file *file)
{
    struct trace_process *process = process_of(file);

    for (size_t id = 0; id < file->unnamed.count; id++) {
        struct trace_name unnamed = file->unnamed.items[id];
        if (!unnamed.text)
            continue;
        int index = look_up(file->reader, unnamed);
        if (index < 0)
            return index;
        process->names.items[id] = index;
        if (strcmp(file->reader->trace.names.items[index].text, unnamed.text) == 0)
            continue;
        uint32_t *named = ARRAY_APPEND(&process->looked_up);
        if (!named)
            return reader_out_of_memory(file->reader);
        *named = id;
    }
    free(file->unnamed.items);
    file->unnamed = (__typeof__(file->unnamed)){0};
    return 0;
}

void reader_close_symbols(struct reader *reader)
{
    for (size_t i = 0; i < reader->symbols.count; i++) {
        const struct symbols *symbols = &reader->symbols.items[i];
        if (symbols->lines)
            symbols->line_reader->close(symbols->lines);
        tare_binary_close(symbols->binary);
    }
    free(reader->symbols.items);
    tare_map_free(&reader->binaries);
    tare_map_free(&reader->looked_up);
}
