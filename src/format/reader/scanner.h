/* Decodes the records of one stream through a small buffer. It reads and does not map: a mapped
 * trace would count as resident memory, and would raise SIGBUS if someone cut it.
 *
 * Ownership: the buffer lasts until scanner_free, and a record's payload until the next record.
 * Threads: the one that has the trace. */
#pragma once

#include <string.h>

#include "format/reader/private.h"

struct scanned_record {
    unsigned type, flags;
    uint32_t id; /* the payload's first word, mostly a name; for a step, repeat or op, its word */
    uint32_t size;
    const void *payload;
};

struct scanner {
    const uint32_t *at, *end;
    uint64_t ticks; /* of the latest record */
    struct trace_file *file;
    const struct trace_stream *stream;
    bool limited; /* it stops at the stream's `end`, and so never sees what is being written */
    size_t chunks, chunk_limit; /* entered so far, and to be entered if that is not 0 */
    uint64_t buffer_offset, chunk_end;
    uint32_t *buffer;
    size_t buffer_size, read_size;
};

/* The caller sets `file`, `stream`, `limited` and `read_size`, and the rest to zero. */
void scanner_seek(struct scanner *scanner, struct stream_position position);
struct stream_position scanner_tell(const struct scanner *scanner);
struct stream_position scanner_tell_before(const struct scanner *scanner,
                                           const struct scanned_record *latest);

/* Goes on at the start of a chunk. */
int scanner_enter(struct scanner *scanner, size_t chunk);

int scanner_next_slowly(struct scanner *scanner, struct scanned_record *record);
void scanner_free(struct scanner *scanner);

/* Fails, since the latest record is corrupt. */
int scanner_corrupt(const struct scanner *scanner, const char *cause);

/* Takes the next record if it has one of the one-word forms. The buffer is not empty. */
static inline bool scanner_take_word(struct scanner *scanner, struct scanned_record *record)
{
    uint32_t word = *scanner->at;

    if (word & WORD_BEGIN) {
        *record = (struct scanned_record){.type = TRACE_BEGIN,
                                          .id = (word ^ WORD_BEGIN) >> BEGIN_DELTA_BITS};
        scanner->ticks += word & ((1u << BEGIN_DELTA_BITS) - 1);
    } else if (word >= scanner->file->ends_below) {
        *record = (struct scanned_record){.type = TRACE_STEP, .id = word};
        scanner->ticks += word & ((1u << STEP_DELTA_BITS) - 1);
    } else if (word & WORD_END) {
        *record = (struct scanned_record){.type = TRACE_END};
        scanner->ticks += word ^ WORD_END;
    } else if (word >= WORD_REPEAT) {
        *record = (struct scanned_record){.type = TRACE_REPEAT, .id = word};
        scanner->ticks += word & ((1u << REPEAT_DELTA_BITS) - 1);
    } else if (word >= WORD_OP && scanner->file->has_ops) {
        *record = (struct scanned_record){.type = TRACE_OP, .id = word};
        if ((word ^ WORD_OP) >> OP_VALUE_BITS == OP_FOLLOW)
            scanner->ticks += word ^ WORD_OP;
    } else {
        return false;
    }
    scanner->at++;
    return true;
}

/* 1, or 0 at the end, or an error. A record of a known type has all its fields. */
static inline int scanner_next(struct scanner *scanner, struct scanned_record *record)
{
    if (scanner->at != scanner->end && scanner_take_word(scanner, record))
        return 1;
    return scanner_next_slowly(scanner, record);
}
