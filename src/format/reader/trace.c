#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "format/reader/private.h"

static int add_file(struct reader *reader, const char *path)
{
    int number = tare_names_add(&reader->paths, path);

    if (number >= 0 && (size_t)number < reader->files.count)
        return 0;
    struct trace_file *file = number < 0 ? NULL : malloc(sizeof *file);
    if (!file || ARRAY_EXTEND(&reader->files, reader->files.count + 1)) {
        free(file);
        return reader_out_of_memory(reader);
    }
    *file = (struct trace_file){.reader = reader,
                                .path = reader->paths.texts.items[number],
                                .fd = -1,
                                .lost_name = TRACE_NO_NAME};
    reader->files.items[number] = file;
    return 0;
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

static int find_files(struct reader *reader)
{
    struct dirent **entries;
    int error = 0, count = scandir(reader->path, &entries, is_trace_file, versionsort);

    if (count < 0 && errno == ENOTDIR)
        return add_file(reader, reader->path);
    if (count < 0) {
        error = -errno;
        tare_log("cannot read %s: %s", reader->path, tare_error_text(error));
        return error;
    }
    for (int i = 0; i < count; i++) {
        error = error ? error : add_entry(reader, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (count == 0 && !reader->following) {
        tare_log("%s holds no trace: it has no file named *" TRACE_SUFFIX, reader->path);
        return -ENOENT;
    }
    return error;
}

static int for_threads(struct trace_file *file,
                       int (*visit)(struct trace_file *file, struct trace_thread *thread))
{
    int error = 0;

    for (size_t i = 0; !error && i < file->threads.capacity; i++)
        if (file->threads.entries[i].used)
            error = visit(file, &file->reader->trace.threads.items[file->threads.entries[i].value]);
    return error;
}

/* Teams and names are read after the threads' ends are fixed, so a running program's events have
 * theirs. */
static int update_file(struct trace_file *file)
{
    int error = file_read_header(file);

    if (error || !file->has_process)
        return error;
    if ((error = file_find_chunks(file)) || (error = for_threads(file, thread_skim)) ||
        (error = file_skim_team_logs(file)) || (error = file_read_definitions(file)))
        return error;
    return for_threads(file, thread_read_tallies);
}

int trace_refresh(struct trace *trace)
{
    struct reader *reader = reader_of(trace);
    int error = find_files(reader);

    for (size_t i = 0; !error && i < reader->files.count; i++)
        error = update_file(reader->files.items[i]);
    if (error || (error = reader_lay_timeline(reader)) || (error = reader_settle_tallies(reader)) ||
        (!reader->following && (error = reader_find_jobs(reader))))
        return error;
    return reader_label(reader);
}

static int open_reader(const char *path, bool following, struct trace **trace)
{
    struct reader *reader = calloc(1, sizeof *reader);

    *trace = NULL;
    if (!reader || !(reader->path = strdup(path))) {
        free(reader);
        tare_log("cannot read %s: %s", path, tare_error_text(ENOMEM));
        return -ENOMEM;
    }
    reader->following = following;
    int error = trace_refresh(&reader->trace);
    if (error) {
        trace_close(&reader->trace);
        return error;
    }
    reader->progress.enabled = !following && isatty(STDERR_FILENO);
    *trace = &reader->trace;
    return 0;
}

int trace_open(const char *path, struct trace **trace)
{
    return open_reader(path, false, trace);
}

int trace_follow(const char *path, struct trace **trace)
{
    return open_reader(path, true, trace);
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
