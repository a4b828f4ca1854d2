/* The encoding of records, inline because the probes' hot path is made of it. */
#pragma once

#include "format/writer.h"

/* Release: a reader that sees a record's first word sees all of it. */
static inline void stream_publish(struct tare_stream *stream, uint32_t word, size_t words)
{
    uint32_t *cursor = stream->cursor;

    __atomic_store_n(cursor, word, __ATOMIC_RELEASE);
    stream->cursor = cursor + words;
}

/* A one-word begin, but for its delta. */
static inline uint32_t stream_begin_word(uint32_t name)
{
    return WORD_BEGIN | name << BEGIN_DELTA_BITS;
}

static inline uint32_t stream_record_word(unsigned type, unsigned flags, size_t words)
{
    return type << RECORD_TYPE_SHIFT | flags << RECORD_FLAGS_SHIFT | words;
}

/* Returns where a record's payload goes, or NULL if the record is dropped. */
uint32_t *stream_reserve(struct tare_stream *stream, uint64_t ticks, size_t size);
void stream_commit(struct tare_stream *stream, unsigned type, unsigned flags, size_t size);
