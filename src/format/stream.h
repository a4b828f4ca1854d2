/* Encodes records into a stream of writer.h. It is inline because the probes' hot path is made of
 * it.
 *
 * Ownership: payloads are copied into the stream's chunk.
 * Threads: one at a time for each stream, which may be in a signal handler. */
#pragma once

#include <sys/param.h>

#include "base/hot.h"
#include "format/writer.h"

/* Stores a record's first word, and moves past its `words`. Release: a reader that sees the first
 * word sees all of it. */
static inline void stream_publish(struct tare_stream *stream, uint32_t word, size_t words)
{
    uint32_t *cursor = stream->cursor;

    __atomic_store_n(cursor, word, __ATOMIC_RELEASE);
    stream->cursor = cursor + words;
}

/* Whether a few more records fit. */
HOT bool stream_has_room(const struct tare_stream *stream)
{
    return MOSTLY(stream->cursor < stream->low);
}

/* A one-word begin, but for its delta. */
static inline uint32_t stream_begin_word(uint32_t name)
{
    return WORD_BEGIN | name << BEGIN_DELTA_BITS;
}

HOT uint32_t stream_op_word(enum trace_op op, uint32_t value)
{
    return WORD_OP | op << OP_VALUE_BITS | value;
}

HOT uint32_t stream_record_word(unsigned type, unsigned flags, size_t words)
{
    return type << RECORD_TYPE_SHIFT | flags << RECORD_FLAGS_SHIFT | words;
}

/* The largest name that a begin of one word can have. */
#define STREAM_WORD_NAMES ((1u << BEGIN_NAME_BITS) - 1)

/* Whether a begin, an end or a record at this time can be one word, or have a plain delta. */
HOT bool stream_is_near(const struct tare_stream *stream, uint64_t ticks)
{
    return !RARELY((ticks - stream->last) >> BEGIN_DELTA_BITS);
}

/* There is room, and the word can hold the delta. */
HOT void stream_put_word(struct tare_stream *stream, uint32_t word, uint64_t ticks)
{
    word |= ticks - stream->last;
    stream->last = ticks;
    stream_publish(stream, word, 1);
}

HOT void stream_put_end(struct tare_stream *stream, uint64_t ticks)
{
    stream_put_word(stream, WORD_END, ticks);
}

/* For an op with no delta. There is room. */
HOT void stream_put_op(struct tare_stream *stream, enum trace_op op, uint32_t value)
{
    stream_publish(stream, stream_op_word(op, value), 1);
}

HOT bool stream_op_fits(uint64_t value)
{
    return !(value >> OP_VALUE_BITS);
}

/* There is room for the whole record. */
HOT void stream_append(struct tare_stream *stream, uint32_t delta, unsigned type, unsigned flags,
                       const void *payload, size_t words)
{
    uint32_t head = stream_record_word(type, flags, words);
    uint32_t repeat =
        may_repeat(type, words) ? repeat_encode(stream->repeats, head, payload, words, delta) : 0;

    if (type == OPENMP_MEMBER && 4 * words >= sizeof stream->member) {
        /* Without MIN, GCC at -O0 warns of short payloads, which never get here. */
        memcpy(&stream->member, payload, MIN(4 * words, sizeof stream->member));
        stream->followed = 0;
    }
    if (repeat) {
        stream_publish(stream, repeat, 1);
        return;
    }
    stream->cursor[1] = delta;
    copy_words(stream->cursor + RECORD_HEAD_WORDS, payload, words);
    stream_publish(stream, head, RECORD_HEAD_WORDS + words);
}

/* What a stretch of one-word begins and ends adds up to. */
struct word_sums {
    uint64_t ticks, names;
};

/* False if the words are anything else. */
bool stream_sum_words(const uint32_t *words, size_t count, struct word_sums *sums);

/* The words of the current chunk. */
HOT const uint32_t *stream_first_word(const struct tare_stream *stream)
{
    return stream->chunk.memory ? (const uint32_t *)(stream->chunk.memory + 1) : NULL;
}

HOT uint64_t stream_chunk_ticks(const struct tare_stream *stream)
{
    return stream->last - stream->chunk.memory->ticks;
}

/* A record in two steps. The first returns where its payload goes, or NULL if it is dropped. The
 * second makes it visible. */
uint32_t *stream_reserve(struct tare_stream *stream, uint64_t ticks, size_t size);
void stream_commit(struct tare_stream *stream, unsigned type, unsigned flags, size_t size);
