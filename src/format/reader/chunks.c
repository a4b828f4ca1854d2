/* Finds a file's chunks, and gives each to its stream. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "format/reader/private.h"

struct trace_stream *file_team_log(struct trace_file *file, uint32_t number)
{
    uint64_t *known = tare_map_add(&file->team_logs, number, 0);

    if (!known)
        return NULL;
    if (*known)
        return (struct trace_stream *)*known;
    struct trace_stream *log = calloc(1, sizeof *log);
    if (log)
        log->file = file;
    *known = (uintptr_t)log;
    return log;
}

struct trace_thread *file_add_thread(struct trace_file *file)
{
    struct trace_stream *stream = calloc(1, sizeof *stream);

    if (!stream)
        return NULL;
    struct trace_thread *thread = ARRAY_APPEND(&file->reader->trace.threads);
    if (!thread) {
        free(stream);
        return NULL;
    }
    stream->file = file;
    *thread = (struct trace_thread){.process = file->process, .stream = stream};
    return thread;
}

static struct trace_stream *stream_for(struct trace_file *file, const struct trace_chunk *chunk)
{
    struct trace *trace = &file->reader->trace;

    if (chunk->magic == CHUNK_TEAMS)
        return file_team_log(file, chunk->stream);
    if (chunk->stream == 0)
        return &file->definitions;
    const uint64_t *known = tare_map_find(&file->threads, chunk->stream, 0);
    if (known)
        return trace->threads.items[*known].stream;

    struct trace_thread *thread = file_add_thread(file);
    if (!thread)
        return NULL;
    struct trace_stream *stream = thread->stream;
    thread->tid = chunk->tid;
    stream->first_ticks = stream->end.ticks = chunk->ticks ? chunk->ticks : file->first_ticks;
    uint64_t *index = tare_map_add(&file->threads, chunk->stream, 0);
    if (!index)
        return NULL;
    *index = trace->threads.count - 1;
    return stream;
}

static int add_chunk(struct trace_file *file, const struct trace_chunk *chunk, uint64_t offset)
{
    struct chunk_place place = {offset / TRACE_BLOCK, chunk->size};
    struct trace_stream *stream = stream_for(file, chunk);

    if (!stream)
        return reader_out_of_memory(file->reader);
    __auto_type chunks = chunk->magic == CHUNK_TALLIES ? &stream->tally_chunks : &stream->chunks;
    if (ARRAY_EXTEND(chunks, chunks->count + 1))
        return reader_out_of_memory(file->reader);
    /* They stay in the order of the file, though a hole may be filled late. */
    size_t i = chunks->count - 1;
    for (; i > 0 && chunks->items[i - 1].block > place.block; i--)
        chunks->items[i] = chunks->items[i - 1];
    chunks->items[i] = place;
    if (chunk->magic == CHUNK_EVENTS && i == 0)
        stream->first_ticks = chunk->ticks;
    return 0;
}

static bool is_chunk(const struct trace_chunk *chunk)
{
    return (chunk->magic == CHUNK_EVENTS || chunk->magic == CHUNK_TALLIES ||
            chunk->magic == CHUNK_TEAMS) &&
           chunk->size >= sizeof *chunk && chunk->size <= TRACE_CHUNK_MAX;
}

/* The next block that may hold data, which in a sparse file can be far away. */
static uint64_t skip_block(const struct trace_file *file, uint64_t offset)
{
    if (file->is_packed)
        return offset + TRACE_BLOCK;
    off_t data = lseek(file->fd, offset + TRACE_BLOCK, SEEK_DATA);

    if (data < 0 && errno == ENXIO)
        return file->size;
    if (data < 0)
        return offset + TRACE_BLOCK;
    return MAX(offset + TRACE_BLOCK, (uint64_t)data / TRACE_BLOCK * TRACE_BLOCK);
}

/* Moves `offset` to the first block before `end` that is no hole, and says whether there is one. */
static int find_block(struct trace_file *file, uint64_t *offset, uint64_t end,
                      struct trace_chunk *chunk)
{
    for (; *offset < end; *offset = skip_block(file, *offset)) {
        ssize_t got = file_read(file, chunk, sizeof *chunk, *offset);
        if (got < (ssize_t)sizeof *chunk)
            return got < 0 ? got : 0;
        if (chunk->magic)
            return 1;
    }
    return 0;
}

/* As find_block. A running program may fill a hole just after we have passed its start, so what
 * looks wrong is believed only when a second search ends at the same place. */
static int find_chunk(struct trace_file *file, struct byte_range hole, uint64_t *offset,
                      struct trace_chunk *chunk)
{
    for (uint64_t suspect = UINT64_MAX;; suspect = *offset) {
        *offset = hole.start;
        int found = find_block(file, offset, hole.end, chunk);
        if (found <= 0 || is_chunk(chunk))
            return found;
        if (*offset >= suspect)
            return file_corrupt(file, *offset, "a chunk's header is damaged");
    }
}

static int add_hole(struct trace_file *file, uint64_t start, uint64_t end)
{
    struct byte_range *hole = file->holes.count ? &file->holes.items[file->holes.count - 1] : NULL;

    if (start >= end)
        return 0;
    if (hole && hole->end == start)
        start = hole->start; /* one chunk may come to lie across both */
    else
        hole = ARRAY_APPEND(&file->holes);
    if (!hole)
        return reader_out_of_memory(file->reader);
    *hole = (struct byte_range){start, end};
    return 0;
}

/* Adds the chunks in `hole` and the holes between them, and returns whether there was a chunk. */
static int search_hole(struct trace_file *file, struct byte_range hole)
{
    struct trace_chunk chunk;
    uint64_t offset;
    bool has_found_any = false;
    int found, error;

    while ((found = find_chunk(file, hole, &offset, &chunk)) > 0) {
        error = add_hole(file, hole.start, offset);
        if (!error)
            error = add_chunk(file, &chunk, offset);
        if (error)
            return error;
        has_found_any = true;
        hole.start = offset + roundup(chunk.size, TRACE_BLOCK);
        file->scanned = MAX(file->scanned, hole.start);
    }
    if (found < 0)
        return found;
    error = add_hole(file, hole.start, hole.end);
    return error ? error : has_found_any;
}

static int search_holes(struct trace_file *file)
{
    __auto_type holes = file->holes;
    int result = 0;

    file->holes = (__typeof__(holes)){0};
    for (size_t i = 0; i < holes.count && result >= 0; i++) {
        int found = search_hole(file, holes.items[i]);
        if (found)
            result = found;
    }
    free(holes.items);
    return result;
}

int file_find_chunks(struct trace_file *file)
{
    uint64_t end = roundup(file->size, TRACE_BLOCK);
    int result = add_hole(file, file->scanned, end);

    file->scanned = MAX(file->scanned, end);
    if (result)
        return result;
    /* A stream's chunks appear in order, so once a search finds nothing, none has been passed. */
    do {
        result = search_holes(file);
    } while (result > 0);
    return result;
}

ssize_t stream_chunks_until(const struct trace_stream *stream, uint64_t ticks)
{
    size_t low = 0, high = stream->chunks.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        struct trace_chunk chunk = {0};
        ssize_t got = file_read(stream->file, &chunk, sizeof chunk,
                                (uint64_t)stream->chunks.items[middle].block * TRACE_BLOCK);
        if (got < 0)
            return got;
        if (chunk.ticks < ticks)
            low = middle + 1;
        else
            high = middle;
    }
    return (ssize_t)low;
}
