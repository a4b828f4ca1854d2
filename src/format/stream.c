#include "format/stream.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "format/chunk.h"
#include "format/teams.h"
#include "format/types.h"

enum {
    TIME_WORDS = RECORD_HEAD_WORDS + 2, /* of a TRACE_TIME */
    SPARE_WORDS = 32,                   /* after `low` */
    CHUNK_SIZE = 256 << 10, /* a larger one leaves the cache between its zeroing and its use */
};

static size_t words_for(size_t size)
{
    return (size + 3) / 4;
}

void tare_stream_open(struct tare_stream *stream, struct tare_file *file, int32_t tid,
                      uint64_t ticks)
{
    uint32_t number = __atomic_fetch_add(&file->streams, 1, __ATOMIC_RELAXED);

    *stream = (struct tare_stream){
        .file = file, .magic = CHUNK_EVENTS, .number = number, .tid = tid, .last = ticks};
}

void tare_stream_close(struct tare_stream *stream)
{
    chunk_release(&stream->chunk, stream->file);
    tare_stream_stop(stream);
}

void tare_stream_flush(const struct tare_stream *stream)
{
    chunk_store(&stream->chunk, stream->file);
}

void tare_stream_stop(struct tare_stream *stream)
{
    stream->full = true;
    stream->cursor = stream->low = NULL;
}

/* Chunks double, so a short thread costs one page and a long one few system calls. Near a limit,
 * smaller ones use what is left. */
void tare_stream_renew(struct tare_stream *stream, size_t payload_size)
{
    struct tare_chunk next = {0};
    size_t least = sizeof *next.memory + 4 * (words_for(payload_size) + 2 * SPARE_WORDS);
    size_t size = MIN(MAX(2 * stream->chunk_size, TRACE_BLOCK), CHUNK_SIZE);
    struct trace_chunk header = {.magic = stream->magic,
                                 .stream = stream->number,
                                 .tid = stream->tid,
                                 .ticks = stream->last};
    int error;

    stream->chunk_size = size;
    if (stream->full)
        return;
    /* Aligned chunks get larger pieces of the page cache, and cost a third less. */
    size = MIN(size, CHUNK_SIZE -
                         __atomic_load_n(&stream->file->reserved, __ATOMIC_RELAXED) % CHUNK_SIZE);
    do {
        header.size = MAX(size, least);
        size /= 2;
        error = chunk_append(&next, stream->file, header);
    } while (error == -EFBIG && header.size > least);
    if (error) {
        chunk_note_failure(stream->file, error);
        tare_stream_stop(stream);
        return;
    }
    struct tare_chunk previous = stream->chunk;
    stream->chunk = next;
    stream->cursor = (uint32_t *)(next.memory + 1);
    stream->low = (uint32_t *)next.memory + next.memory->size / 4 - SPARE_WORDS;
    memset(stream->repeats, 0, sizeof stream->repeats);
    chunk_release(&previous, stream->file);
}

static bool fits(const struct tare_stream *stream, size_t size)
{
    return stream->cursor && stream->low - stream->cursor + SPARE_WORDS >=
                                 (ptrdiff_t)(TIME_WORDS + RECORD_HEAD_WORDS + words_for(size));
}

void tare_stream_count_lost(const struct tare_stream *stream)
{
    __atomic_fetch_add(&stream->file->header->dropped, 1, __ATOMIC_RELAXED);
}

/* Counts a record that found no room, unless it is only one of tare's notes about itself. */
static void drop(struct tare_stream *stream, uint64_t ticks, unsigned type)
{
    struct trace_chunk *chunk = stream->chunk.memory;

    stream->last = MAX(ticks, stream->last);
    if (!is_type(type, PROGRAM_TYPES) || stream->magic != CHUNK_EVENTS)
        return;
    if (chunk) {
        chunk->dropped++;
        chunk->dropped_until = stream->last;
    } else {
        tare_stream_count_lost(stream);
    }
}

uint32_t *stream_reserve(struct tare_stream *stream, uint64_t ticks, size_t size)
{
    if (!fits(stream, size))
        tare_stream_renew(stream, size);
    if (stream->full)
        return NULL;
    if (ticks < stream->last)
        ticks = stream->last;
    if (ticks - stream->last > UINT32_MAX) {
        memcpy(stream->cursor + RECORD_HEAD_WORDS, &ticks, sizeof ticks);
        stream_commit(stream, TRACE_TIME, 0, sizeof ticks);
        stream->last = ticks;
    }
    stream->cursor[1] = ticks - stream->last;
    stream->last = ticks;
    return stream->cursor + RECORD_HEAD_WORDS;
}

void stream_commit(struct tare_stream *stream, unsigned type, unsigned flags, size_t size)
{
    stream_publish(stream, stream_record_word(type, flags, words_for(size)),
                   RECORD_HEAD_WORDS + words_for(size));
}

void tare_stream_put(struct tare_stream *stream, uint64_t ticks, unsigned type, unsigned flags,
                     const void *payload, size_t size)
{
    uint32_t *place =
        words_for(size) <= RECORD_WORDS_MAX ? stream_reserve(stream, ticks, size) : NULL;

    if (!place) {
        if (stream->full)
            drop(stream, ticks, type);
        else
            tare_stream_count_lost(stream);
        return;
    }
    if (size && size % 4 == 0) {
        uint32_t delta = place[-1];
        place[-1] = 0; /* a repeat would leave it behind, as the start of another record */
        stream_append(stream, delta, type, flags, payload, size / 4);
        return;
    }
    if (size)
        memcpy(place, payload, size);
    stream_commit(stream, type, flags, size);
}

void tare_stream_note_gap(struct tare_stream *stream, uint64_t count, uint64_t ticks)
{
    if (!stream->chunk.memory)
        return;
    stream->chunk.memory->dropped = count;
    stream->chunk.memory->dropped_until = ticks;
}

void tare_stream_restate(struct tare_stream *stream, const uint32_t *names, size_t count)
{
    struct trace_open open = {stream->member, stream->followed};
    size_t size = sizeof open + count * sizeof *names;

    if (!fits(stream, size))
        return;
    memcpy(stream->cursor + RECORD_HEAD_WORDS, &open, sizeof open);
    memcpy(stream->cursor + RECORD_HEAD_WORDS + words_for(sizeof open), names,
           count * sizeof *names);
    stream_commit(stream, TRACE_OPEN, 0, size);
}

struct trace_run *tare_stream_start_run(struct tare_stream *stream, uint64_t ticks, uint32_t name)
{
    struct trace_run *run = (struct trace_run *)stream_reserve(stream, ticks, sizeof *run);

    if (!run)
        return NULL;
    run->name = name;
    stream_commit(stream, TRACE_RUN, 0, sizeof *run);
    return run;
}

bool stream_sum_words(const uint32_t *words, size_t count, struct word_sums *sums)
{
    *sums = (struct word_sums){0};
    for (size_t i = 0; i < count; i++) {
        if (words[i] < WORD_END || (words[i] >= WORD_STEP && words[i] < WORD_BEGIN))
            return false;
        sums->ticks += words[i] & ((1 << BEGIN_DELTA_BITS) - 1);
        sums->names += words[i] >> BEGIN_DELTA_BITS;
    }
    return true;
}

static bool put_word(struct tare_stream *stream, uint64_t ticks, uint32_t word, int delta_bits)
{
    uint64_t delta = ticks > stream->last ? ticks - stream->last : 0;

    if (delta >> delta_bits || !fits(stream, 0))
        return false;
    stream_publish(stream, word | delta, 1);
    stream->last += delta;
    return true;
}

void tare_stream_begin(struct tare_stream *stream, uint64_t ticks, uint32_t name)
{
    if (name >> BEGIN_NAME_BITS ||
        !put_word(stream, ticks, stream_begin_word(name), BEGIN_DELTA_BITS))
        tare_stream_put(stream, ticks, TRACE_BEGIN, 0, &name, sizeof name);
}

void tare_stream_end(struct tare_stream *stream, uint64_t ticks, unsigned flags)
{
    if (flags || !put_word(stream, ticks, WORD_END, END_DELTA_BITS))
        tare_stream_put(stream, ticks, TRACE_END, flags, NULL, 0);
}
