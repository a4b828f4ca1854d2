/* Lets several processes open one trace, each from a part of its files. A digest is what one of
 * them has read of its part. Only the same build reads it, so it has the bytes of the fields as
 * they are.
 *
 * Each copy_ function both writes and reads: it copies from the reader to the digest, or with
 * `is_read` the other way. So the two cannot disagree about the layout. */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/reader/private.h"

struct digest {
    struct reader *reader;
    FILE *file;
    bool is_read, failed;
    ARRAY(uint32_t) names; /* the index of a name in the digest -> that in the trace */
    ARRAY(char) text;
};

static void copy_bytes(struct digest *digest, void *bytes, size_t size)
{
    if (!size || digest->failed)
        return;
    if (digest->is_read)
        digest->failed = fread(bytes, size, 1, digest->file) != 1;
    else
        digest->failed = fwrite(bytes, size, 1, digest->file) != 1;
}

#define COPY(digest, field) copy_bytes(digest, &(field), sizeof(field))

/* Returns the number that was stored. */
static size_t copy_count(struct digest *digest, size_t count)
{
    COPY(digest, count);
    return digest->failed ? 0 : count;
}

#define COPY_COUNT(digest, array)                                                                  \
    do {                                                                                           \
        if (ARRAY_EXTEND(array, copy_count(digest, (array)->count)))                               \
            (digest)->failed = true;                                                               \
    } while (0)
#define COPY_ARRAY(digest, array)                                                                  \
    do {                                                                                           \
        COPY_COUNT(digest, array);                                                                 \
        copy_bytes(digest, (array)->items, (array)->count * sizeof *(array)->items);               \
    } while (0)

/* It may be NULL. */
static void copy_text(struct digest *digest, const char **text)
{
    size_t size = copy_count(digest, *text ? strlen(*text) + 1 : 0);

    if (!digest->is_read || !size) {
        copy_bytes(digest, (char *)*text, size);
        return;
    }
    if (ARRAY_EXTEND(&digest->text, size))
        digest->failed = true;
    copy_bytes(digest, digest->text.items, size);
    if (digest->failed)
        return;
    *text = reader_keep_text(digest->reader, digest->text.items);
    digest->failed = !*text;
}

static void copy_names(struct digest *digest)
{
    const struct trace *trace = &digest->reader->trace;
    size_t count = copy_count(digest, trace->names.count);

    if (ARRAY_EXTEND(&digest->names, count))
        digest->failed = true;
    for (size_t i = 0; !digest->failed && i < count; i++) {
        struct trace_name name = digest->is_read ? (struct trace_name){0} : trace->names.items[i];
        copy_text(digest, &name.text);
        copy_text(digest, &name.unit);
        COPY(digest, name.kind);
        COPY(digest, name.flags);
        int index =
            digest->is_read && !digest->failed ? reader_add_name(digest->reader, name) : (int)i;
        if (index < 0)
            digest->failed = true;
        digest->names.items[i] = index;
    }
}

static void renumber(const struct digest *digest, uint32_t *name)
{
    if (digest->failed || *name == TRACE_NO_NAME)
        return;
    assert(*name < digest->names.count);
    *name = digest->names.items[*name];
}

/* Every partition needs these tallies. Each reads the others of its own threads later. */
static void keep_samplings(struct trace_stream *stream)
{
    size_t kept = 0;

    for (size_t i = 0; i < stream->tallies.count; i++)
        if (stream->tallies.items[i].type == TALLY_SAMPLING)
            stream->tallies.items[kept++] = stream->tallies.items[i];
    stream->tallies.count = kept;
}

static void copy_stream(struct digest *digest, struct trace_stream *stream)
{
    if (!stream) {
        digest->failed = true;
        return;
    }
    keep_samplings(stream);
    COPY_ARRAY(digest, &stream->chunks);
    COPY_ARRAY(digest, &stream->tally_chunks);
    COPY_ARRAY(digest, &stream->tallies);
    COPY(digest, stream->end);
    COPY(digest, stream->first_ticks);
    COPY(digest, stream->dropped_until);
    COPY(digest, stream->last_ticks);
    COPY(digest, stream->exited);
    copy_text(digest, &stream->name);
}

static void copy_team_logs(struct digest *digest, struct trace_file *file)
{
    size_t entry = 0;

    for (size_t left = copy_count(digest, file->team_logs.count); left && !digest->failed; left--) {
        size_t number = 0;
        if (!digest->is_read) {
            while (!file->team_logs.entries[entry].used)
                entry++;
            number = file->team_logs.entries[entry++].a;
        }
        number = copy_count(digest, number);
        copy_stream(digest, file_team_log(file, number));
    }
}

/* A file's threads follow each other, from `*next`. */
static void copy_threads(struct digest *digest, struct trace_file *file, size_t *next)
{
    for (size_t left = copy_count(digest, file->threads.count); left && !digest->failed; left--) {
        struct trace_thread *thread;
        if (digest->is_read)
            thread = file_add_thread(file);
        else
            thread = &file->reader->trace.threads.items[(*next)++];
        copy_stream(digest, thread ? thread->stream : NULL);
        if (thread) {
            COPY(digest, thread->tid);
            COPY(digest, thread->dropped);
        }
    }
}

static void copy_process(struct digest *digest, struct trace_file *file)
{
    struct trace_process *process = process_of(file);

    COPY_COUNT(digest, &process->properties);
    for (size_t i = 0; i < process->properties.count; i++) {
        copy_text(digest, &process->properties.items[i].key);
        copy_text(digest, &process->properties.items[i].value);
    }
    COPY_ARRAY(digest, &process->names);
    for (size_t id = 0; id < process->names.count; id++)
        renumber(digest, &process->names.items[id]);
    file->names = process->names.items;
    file->name_count = process->names.count;
    COPY(digest, file->lost_name);
    renumber(digest, &file->lost_name);
    COPY(digest, file->has_callers);
}

static void copy_file(struct digest *digest, struct trace_file *file, size_t *next_thread)
{
    struct trace_header header =
        file->has_process ? process_of(file)->header : (struct trace_header){0};

    COPY(digest, file->is_packed);
    COPY(digest, file->size);
    COPY(digest, file->counted_size);
    COPY(digest, header);
    file->reader->trace.bytes += file->counted_size;
    if (digest->failed || !header.version)
        return;
    if (file_adopt_header(file, &header)) {
        digest->failed = true;
        return;
    }
    copy_process(digest, file);
    copy_threads(digest, file, next_thread);
    copy_team_logs(digest, file);
}

static void copy_digest(struct digest *digest)
{
    struct reader *reader = digest->reader;
    const char *changed = digest->is_read ? NULL : reader->changed_binary;
    size_t next_thread = 0;

    copy_names(digest);
    copy_text(digest, &changed);
    if (!reader->changed_binary)
        reader->changed_binary = changed;
    for (size_t i = 0, count = copy_count(digest, reader->files.count); i < count; i++) {
        const char *path = digest->is_read ? NULL : reader->files.items[i]->path;
        copy_text(digest, &path);
        struct trace_file *file = digest->failed ? NULL : reader_add_file(reader, path);
        /* If files have come meanwhile, two digests may have the same one. */
        if (!file || (digest->is_read && file->has_process)) {
            digest->failed = true;
            return;
        }
        copy_file(digest, file, &next_thread);
    }
}

static int close_digest(struct digest *digest)
{
    bool failed = !digest->file || fclose(digest->file) != 0 || digest->failed;

    free(digest->names.items);
    free(digest->text.items);
    if (!failed)
        return 0;
    return reader_fail(-ENOMEM, "cannot read %s: memory has run out, or files were added meanwhile",
                       digest->reader->path);
}

int trace_digest(const char *path, uint32_t own, uint32_t count, char **bytes, size_t *size)
{
    struct digest digest = {.reader = reader_new(path)};

    *bytes = NULL;
    *size = 0;
    if (!digest.reader)
        return cannot_read(path, -ENOMEM);
    int error = reader_read_files(digest.reader, own, count);
    if (!error) {
        digest.file = open_memstream(bytes, size);
        if (digest.file)
            copy_digest(&digest);
        error = close_digest(&digest);
    }
    trace_close(&digest.reader->trace);
    return error;
}

int trace_open_partition(const char *path, uint32_t own, uint32_t count, char *digests, size_t size,
                         struct trace **trace)
{
    struct digest digest = {.reader = reader_new(path), .is_read = true};

    *trace = NULL;
    if (!digest.reader)
        return cannot_read(path, -ENOMEM);
    digest.file = fmemopen(digests, size, "r");
    for (uint32_t i = 0; digest.file && i < count; i++)
        copy_digest(&digest);
    int error = close_digest(&digest);
    if (!error)
        error = reader_finish(digest.reader, own, count);
    if (error)
        trace_close(&digest.reader->trace);
    else
        *trace = &digest.reader->trace;
    return error;
}

/* Whether the two have one rank in jobs that only the ids in their records tell apart. They must
 * then be analysed together. */
static bool need_one_partition(const struct trace_process *a, const struct trace_process *b)
{
    bool have_job_names = trace_property(a, TRACE_MPI_JOB) && trace_property(b, TRACE_MPI_JOB);

    return a->header.rank >= 0 && a->header.rank == b->header.rank && !have_job_names;
}

void reader_find_partitions(struct reader *reader, uint32_t own, uint32_t count)
{
    struct trace *trace = &reader->trace;
    double total = 1, before = 0;

    assert(own < count);
    trace->partition = (struct trace_partition){0};
    for (size_t i = 0; i < trace->processes.count; i++)
        total += (double)trace->processes.items[i].file->size;
    for (size_t i = 0; i < trace->processes.count; i++) {
        struct trace_process *process = &trace->processes.items[i];
        double size = (double)process->file->size;
        process->partition = (uint32_t)((before + size / 2) / total * count);
        before += size;
        if (i && need_one_partition(process - 1, process))
            process->partition = process[-1].partition;
        assert(i == 0 || process[-1].partition <= process->partition);
        if (process->partition < own) {
            trace->partition.first_process++;
            trace->partition.first_thread += process->thread_count;
        } else if (process->partition == own) {
            trace->partition.processes++;
            trace->partition.threads += process->thread_count;
        }
    }
}
