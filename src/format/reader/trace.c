/* Opens, refreshes and closes a trace: finds its files, and takes each through the steps of
 * private.h. */
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/code_file.h"
#include "format/reader/private.h"

struct trace_file *reader_add_file(struct reader *reader, const char *path)
{
    int number = tare_names_add(&reader->paths, path);

    if (number >= 0 && (size_t)number < reader->files.count)
        return reader->files.items[number];
    struct trace_file *file = number < 0 ? NULL : malloc(sizeof *file);
    if (!file || ARRAY_EXTEND(&reader->files, reader->files.count + 1)) {
        free(file);
        return NULL;
    }
    *file = (struct trace_file){.reader = reader,
                                .path = reader->paths.texts.items[number],
                                .fd = -1,
                                .lost_name = TRACE_NO_NAME};
    reader->files.items[number] = file;
    return file;
}

static int add_file(struct reader *reader, const char *path)
{
    return reader_add_file(reader, path) ? 0 : reader_out_of_memory(reader);
}

static int add_entry(struct reader *reader, const char *name)
{
    const char *slash = reader->path[strlen(reader->path) - 1] == '/' ? "" : "/";
    char *path;

    if (asprintf(&path, "%s%s%s", reader->path, slash, name) < 0)
        return reader_out_of_memory(reader);
    int error = add_file(reader, path);
    free(path);
    return error;
}

static int is_trace_file(const struct dirent *entry)
{
    /* Hidden files are not ours: macOS adds ._NAME for each file of an archive. */
    return fnmatch("*" TRACE_SUFFIX, entry->d_name, FNM_PERIOD) == 0;
}

static int is_code_file(const struct dirent *entry)
{
    return is_code_file_name(entry->d_name);
}

/* Samples alone are a trace too, which has no processes. */
static bool has_code_files(const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_code_file, NULL);

    for (int i = 0; i < count; i++)
        free(entries[i]);
    if (count >= 0)
        free(entries);
    return count > 0;
}

static int find_files(struct reader *reader, uint32_t part, uint32_t parts)
{
    struct dirent **entries;
    int error = 0, count = scandir(reader->path, &entries, is_trace_file, versionsort);

    if (count < 0 && errno == ENOTDIR)
        return part ? 0 : add_file(reader, reader->path);
    if (count < 0)
        return cannot_read(reader->path, -errno);
    for (int i = 0; i < count; i++) {
        if (!error && (uint64_t)i * parts / count == part)
            error = add_entry(reader, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (count == 0 && !reader->following && !has_code_files(reader->path))
        return reader_fail(-ENOENT, "%s holds no trace: it has no file named *" TRACE_SUFFIX,
                           reader->path);
    return error;
}

static int for_threads(struct trace_file *file, int (*visit)(struct trace_thread *thread))
{
    int error = 0;

    for (size_t i = 0; !error && i < file->threads.capacity; i++)
        if (file->threads.entries[i].used)
            error = visit(&file->reader->trace.threads.items[file->threads.entries[i].value]);
    return error;
}

/* Teams and names are read after the threads' ends are fixed, so a running program's events have
 * theirs. */
static int update_file(struct trace_file *file)
{
    int error = file_read_header(file);

    if (error || !file->has_process)
        return error;
    error = file_find_chunks(file);
    if (!error)
        error = for_threads(file, thread_skim);
    if (!error)
        error = file_skim_team_logs(file);
    if (!error)
        error = file_read_definitions(file);
    if (!error)
        error = for_threads(file, thread_read_tallies);
    return error;
}

int reader_read_files(struct reader *reader, uint32_t part, uint32_t parts)
{
    int error = find_files(reader, part, parts);

    for (size_t i = 0; !error && i < reader->files.count; i++)
        error = update_file(reader->files.items[i]);
    return error;
}

/* A digest has only the tallies that every partition needs. */
static int read_own_tallies(struct trace *trace)
{
    int error = 0;

    for (uint32_t i = 0; !error && i < trace->partition.threads; i++) {
        struct trace_thread *thread = &trace->threads.items[trace->partition.first_thread + i];
        error = thread_read_tallies(thread);
    }
    return error;
}

int reader_finish(struct reader *reader, uint32_t partition, uint32_t partitions)
{
    struct trace *trace = &reader->trace;

    if ((trace->threads.count | trace->processes.count) >> TRACE_THREAD_BITS)
        return reader_fail(-E2BIG, "%s has more than the %d threads or files that tare can read",
                           reader->path, (1 << TRACE_THREAD_BITS) - 1);
    int error = reader_lay_timeline(reader);
    if (error)
        return error;
    reader_find_partitions(reader, partition, partitions);
    if (partitions > 1)
        error = read_own_tallies(trace);
    if (!error)
        error = reader_settle_tallies(reader);
    if (!error && !reader->following)
        error = reader_find_jobs(reader);
    if (!error)
        error = reader_label(reader);
    return error;
}

int trace_refresh(struct trace *trace)
{
    int error = reader_read_files(reader_of(trace), 0, 1);

    return error ? error : reader_finish(reader_of(trace), 0, 1);
}

struct reader *reader_new(const char *path)
{
    struct reader *reader = calloc(1, sizeof *reader);

    if (!reader)
        return NULL;
    reader->path = strdup(path);
    if (!reader->path) {
        free(reader);
        return NULL;
    }
    reader->trace.path = reader->path;
    return reader;
}

static int open_reader(const char *path, bool following, struct trace **trace)
{
    struct reader *reader = reader_new(path);

    *trace = NULL;
    if (!reader)
        return cannot_read(path, -ENOMEM);
    reader->following = following;
    int error = trace_refresh(&reader->trace);
    if (error)
        trace_close(&reader->trace);
    else
        *trace = &reader->trace;
    return error;
}

int trace_open(const char *path, struct trace **trace)
{
    return open_reader(path, false, trace);
}

int trace_open_files(char *const *paths, size_t count, struct trace **trace)
{
    assert(count > 0);
    struct reader *reader = reader_new(*paths);
    int error = 0;

    *trace = NULL;
    if (!reader)
        return cannot_read(*paths, -ENOMEM);
    for (size_t i = 0; !error && i < count; i++) {
        struct trace_file *file = reader_add_file(reader, paths[i]);
        error = file ? update_file(file) : reader_out_of_memory(reader);
    }
    if (!error)
        error = reader_finish(reader, 0, 1);
    if (error)
        trace_close(&reader->trace);
    else
        *trace = &reader->trace;
    return error;
}

int trace_follow(const char *path, struct trace **trace)
{
    return open_reader(path, true, trace);
}

void trace_watch(struct trace *trace, void (*progress)(double passes))
{
    uint64_t total = 1;

    for (uint32_t i = 0; i < trace->partition.threads; i++) {
        const struct trace_stream *stream =
            trace->threads.items[trace->partition.first_thread + i].stream;
        for (size_t chunk = 0; chunk < stream->chunks.count; chunk++)
            total += stream->chunks.items[chunk].size;
    }
    reader_of(trace)->progress = (struct read_progress){.total = total, .show = progress};
}

const char *trace_changed_binary(const struct trace *trace)
{
    return ((const struct reader *)trace)->changed_binary;
}

const char *trace_property(const struct trace_process *process, const char *key)
{
    for (size_t i = process->properties.count; i-- > 0;)
        if (strcmp(process->properties.items[i].key, key) == 0)
            return process->properties.items[i].value;
    return NULL;
}

static void free_chunks(struct trace_stream *stream)
{
    free(stream->chunks.items);
    free(stream->tally_chunks.items);
    free(stream->tallies.items);
}

static void free_team_logs(struct tare_map *logs)
{
    for (size_t i = 0; i < logs->capacity; i++) {
        struct trace_stream *log = logs->entries[i].used ? (void *)logs->entries[i].value : NULL;
        if (log)
            free_chunks(log);
        free(log);
    }
    tare_map_free(logs);
}

static void free_file(struct trace_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    if (file->has_process) {
        free(process_of(file)->properties.items);
        free(process_of(file)->names.items);
        free(process_of(file)->looked_up.items);
        free(process_of(file)->samplings.items);
    }
    free(file->unnamed.items);
    free(file->holes.items);
    free_chunks(&file->definitions);
    tare_map_free(&file->threads);
    free_team_logs(&file->team_logs);
    free(file);
}

void trace_close(struct trace *trace)
{
    struct reader *reader = reader_of(trace);

    if (!trace)
        return;
    for (size_t i = 0; i < trace->threads.count; i++) {
        free(trace->threads.items[i].tallies.items);
        free(trace->threads.items[i].traffic.items);
        free(trace->threads.items[i].counts.items);
        free_chunks(trace->threads.items[i].stream);
        free(trace->threads.items[i].stream);
    }
    for (size_t i = 0; i < reader->files.count; i++)
        free_file(reader->files.items[i]);
    free(trace->threads.items);
    free(trace->processes.items);
    free(trace->names.items);
    free(trace->missing.items);
    free(reader->files.items);
    reader_close_symbols(reader);
    reader_close_unpacker(reader);
    tare_names_free(&reader->paths);
    tare_names_free(&reader->names);
    tare_names_free(&reader->texts);
    free(reader->path);
    free(reader);
}
