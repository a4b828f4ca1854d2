/* What is read of a file before its events: names, properties and the threads' ends. */
#include <assert.h>
#include <stdio.h>
#include <sys/param.h>

#include "format/reader/scanner.h"

#define LOST_NAME "(name lost)"

enum {
    READ_SIZE = 1 << 16
};

const char *reader_keep_text(struct reader *reader, const char *text)
{
    int number = tare_names_add(&reader->texts, text);

    return number < 0 ? NULL : reader->texts.texts.items[number];
}

/* The text at `*offset` of the payload, which moves past it, or NULL if it has no end. */
static const char *take_text(const struct scanned_record *record, size_t *offset)
{
    assert(*offset <= record->size);
    const char *text = (const char *)record->payload + *offset;
    const char *end = memchr(text, '\0', record->size - *offset);

    if (!end)
        return NULL;
    *offset += end - text + 1;
    return text;
}

static bool is_caller(struct trace_name name)
{
    return name.kind == KIND_MPI && strchr(name.text, ' ');
}

static int add_callee(struct reader *reader, const char *caller)
{
    char text[TRACE_TEXT_MAX + 1];

    snprintf(text, sizeof text, "%.*s", (int)strcspn(caller, " "), caller);
    return reader_add_name(reader, (struct trace_name){.text = text, .unit = "", .kind = KIND_MPI});
}

int reader_add_name(struct reader *reader, struct trace_name name)
{
    int callee = is_caller(name) ? add_callee(reader, name.text) : 0;

    if (callee < 0)
        return callee;
    name.callee = is_caller(name) ? (uint32_t)callee : TRACE_NO_NAME;
    int index = tare_names_add(&reader->names, name.text);

    if (index < 0)
        return reader_out_of_memory(reader);
    if ((size_t)index < reader->trace.names.count) {
        reader->trace.names.items[index].flags |= name.flags & NAME_SWITCHED_OFF;
        return index;
    }
    name.text = reader->names.texts.items[index];
    name.unit = reader_keep_text(reader, name.unit);
    if (!name.unit || ARRAY_EXTEND(&reader->trace.names, reader->trace.names.count + 1))
        return reader_out_of_memory(reader);
    reader->trace.names.items[index] = name;
    return index;
}

/* It is looked up only if no later definition replaces it. */
static int keep_unnamed(struct trace_file *file, uint32_t id, struct trace_name name)
{
    name.text = reader_keep_text(file->reader, name.text);
    name.unit = reader_keep_text(file->reader, name.unit);
    if (!name.text || !name.unit || ARRAY_EXTEND(&file->unnamed, id + 1))
        return reader_out_of_memory(file->reader);
    file->unnamed.items[id] = name;
    return 0;
}

static int define_name(struct scanner *scanner, const struct scanned_record *record)
{
    struct trace_file *file = scanner->file;
    struct trace_process *process = process_of(file);
    struct trace_definition definition;
    size_t offset = sizeof definition, known = process->names.count;
    const char *text = take_text(record, &offset);
    const char *unit = text ? take_text(record, &offset) : NULL;

    memcpy(&definition, record->payload, sizeof definition);
    if (!unit || !definition.name || definition.name > TRACE_NAMES_MAX)
        return scanner_corrupt(scanner, "a name's definition is damaged");
    if (ARRAY_EXTEND(&process->names, definition.name + 1))
        return reader_out_of_memory(file->reader);
    while (known < process->names.count)
        process->names.items[known++] = TRACE_NO_NAME;
    file->names = process->names.items;
    file->name_count = process->names.count;

    enum trace_kind kind = definition.kind < KIND_COUNT ? definition.kind : KIND_USER;
    struct trace_name name = {.text = text,
                              .unit = unit,
                              .kind = kind,
                              .flags = definition.flags,
                              .callee = TRACE_NO_NAME};
    if (is_caller(name) && process->header.version > 1)
        file->has_callers = true;
    if (name.flags & NAME_CODE)
        return keep_unnamed(file, definition.name, name);
    if (definition.name < file->unnamed.count)
        file->unnamed.items[definition.name].text = NULL;
    int index = reader_add_name(file->reader, name);
    if (index < 0)
        return index;
    process->names.items[definition.name] = index;
    return 0;
}

static int define_property(struct scanner *scanner, const struct scanned_record *record)
{
    struct reader *reader = scanner->file->reader;
    size_t offset = 0;
    const char *key = take_text(record, &offset);
    const char *value = key ? take_text(record, &offset) : NULL;

    if (!value)
        return scanner_corrupt(scanner, "a property is damaged");
    struct trace_property kept = {reader_keep_text(reader, key), reader_keep_text(reader, value)};
    if (!kept.key || !kept.value)
        return reader_out_of_memory(reader);
    struct trace_property *property = ARRAY_APPEND(&process_of(scanner->file)->properties);
    if (!property)
        return reader_out_of_memory(reader);
    *property = kept;
    return 0;
}

/* Events can lack their names where a file was cut, or is not complete. So can those of a worker
 * that follows a log of teams: it finds its team by the time, on which two processors may
 * disagree. */
static int allow_lost_names(struct trace_file *file)
{
    const struct trace_process *process = process_of(file);

    if (!process->truncated && process->header.end_ticks && !process->header.stop_cause &&
        !file->team_logs.count)
        return 0;
    int index = reader_add_name(file->reader, (struct trace_name){.text = LOST_NAME, .unit = ""});
    if (index < 0)
        return index;
    file->lost_name = index;
    return 0;
}

int file_read_definitions(struct trace_file *file)
{
    struct scanner scanner = {.file = file, .stream = &file->definitions, .read_size = READ_SIZE};
    struct scanned_record record;
    int result;

    scanner_seek(&scanner, file->definitions.end);
    while ((result = scanner_next(&scanner, &record)) > 0) {
        if (record.type == TRACE_NAME)
            result = define_name(&scanner, &record);
        else if (record.type == TRACE_PROPERTY)
            result = define_property(&scanner, &record);
        if (result < 0)
            break;
    }
    file->definitions.end = scanner_tell(&scanner);
    scanner_free(&scanner);
    if (!result)
        result = file_look_up_names(file);
    return result ? result : allow_lost_names(file);
}

static int name_thread(struct scanner *scanner, struct trace_stream *stream,
                       const struct scanned_record *record)
{
    size_t offset = 0;
    const char *name = take_text(record, &offset);

    if (!name)
        return scanner_corrupt(scanner, "a thread's name is damaged");
    stream->name = reader_keep_text(scanner->file->reader, name);
    return stream->name ? 0 : reader_out_of_memory(scanner->file->reader);
}

static int read_dropped(struct trace_file *file, struct trace_thread *thread)
{
    struct trace_stream *stream = thread->stream;
    uint64_t block = stream->chunks.items[stream->chunks.count - 1].block;
    struct trace_chunk chunk = {0};
    ssize_t got = file_read(file, &chunk, sizeof chunk, block * TRACE_BLOCK);

    thread->dropped = chunk.dropped;
    stream->dropped_until = chunk.dropped_until;
    return got < 0 ? got : 0;
}

/* The runs at the end of a stream, which may still grow. */
struct last_runs {
    struct stream_position start;
    uint64_t start_ticks; /* which all of them have */
    uint64_t end_ticks;   /* 0 if there are none */
};

static void note_run(struct last_runs *runs, const struct scanner *scanner,
                     const struct scanned_record *record)
{
    struct trace_run run;

    memcpy(&run, record->payload, sizeof run);
    if (!runs->end_ticks || runs->start.chunks != scanner->chunks ||
        runs->start_ticks != scanner->ticks)
        runs->start = scanner_tell_before(scanner, record);
    runs->start_ticks = scanner->ticks;
    runs->end_ticks = MAX(runs->end_ticks, scanner->ticks) + run.ticks;
}

/* The first and the last chunk tell a stream's name, and where and when its records end. */
static int skim(struct trace_file *file, struct trace_stream *stream)
{
    struct scanner scanner = {.file = file, .stream = stream, .read_size = READ_SIZE};
    size_t count = stream->chunks.count;
    struct last_runs runs = {0};
    struct scanned_record record;
    int result = 0;

    scanner_seek(&scanner, stream->end);
    while (result >= 0) {
        result = scanner_next(&scanner, &record);
        if (result <= 0)
            break;
        if (record.type == TRACE_THREAD)
            result = name_thread(&scanner, stream, &record);
        if (record.type == TRACE_RUN)
            note_run(&runs, &scanner, &record);
        else
            runs.end_ticks = 0;
        if (record.type == TRACE_THREAD_END)
            stream->exited = true;
        if (scanner.chunks > 1 && scanner.chunks < count) {
            scanner_seek(&scanner, (struct stream_position){.chunks = count - 1});
            runs.end_ticks = 0;
        }
    }
    bool may_grow = file->reader->following && !process_of(file)->header.end_ticks;
    stream->end = runs.end_ticks && may_grow ? runs.start : scanner_tell(&scanner);
    stream->last_ticks = MAX(stream->last_ticks, runs.end_ticks);
    scanner_free(&scanner);
    return result;
}

int thread_skim(struct trace_thread *thread)
{
    struct trace_file *file = thread->stream->file;
    int error = thread->stream->chunks.count ? read_dropped(file, thread) : 0;

    return error ? error : skim(file, thread->stream);
}

int file_skim_team_logs(struct trace_file *file)
{
    int error = 0;

    for (size_t i = 0; !error && i < file->team_logs.capacity; i++)
        if (file->team_logs.entries[i].used)
            error = skim(file, (struct trace_stream *)file->team_logs.entries[i].value);
    return error;
}
