#include "format/reader/scanner.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "format/teams.h"

static const uint8_t least_payload[TRACE_GAP + 1] = {
    [TRACE_TIME] = sizeof(uint64_t),
    [TRACE_BEGIN] = sizeof(uint32_t),
    [TRACE_SPAN_BEGIN] = sizeof(struct trace_span),
    [TRACE_SPAN_END] = sizeof(struct trace_span),
    [TRACE_MARK] = sizeof(uint32_t),
    [TRACE_VALUE] = sizeof(struct trace_value),
    [TRACE_SAMPLE] = sizeof(struct trace_sample),
    [TRACE_STALL] = sizeof(uint64_t),
    [TRACE_COST] = sizeof(struct trace_cost),
    [TRACE_NAME] = sizeof(struct trace_definition),
    [TRACE_OPEN] = sizeof(struct trace_open),
    [TRACE_RUN] = sizeof(struct trace_run),
    [TRACE_CALLS] = sizeof(uint64_t),
    [TRACE_CALLER] = sizeof(uint32_t),
    [TRACE_READING] = sizeof(struct trace_reading),
};

static uint64_t offset_of(const struct scanner *scanner)
{
    return scanner->buffer_offset + ((uintptr_t)scanner->at - (uintptr_t)scanner->buffer);
}

struct stream_position scanner_tell(const struct scanner *scanner)
{
    return (struct stream_position){
        .chunks = scanner->chunks, .offset = offset_of(scanner), .ticks = scanner->ticks};
}

/* `latest` has the long form, with a head and a payload. */
struct stream_position scanner_tell_before(const struct scanner *scanner,
                                           const struct scanned_record *latest)
{
    const uint32_t *head = (const uint32_t *)latest->payload - RECORD_HEAD_WORDS;

    return (struct stream_position){.chunks = scanner->chunks,
                                    .offset =
                                        offset_of(scanner) - (scanner->at - head) * sizeof *head,
                                    .ticks = scanner->ticks - head[1]};
}

void scanner_seek(struct scanner *scanner, struct stream_position position)
{
    scanner->at = scanner->end = scanner->buffer;
    scanner->chunks = position.chunks;
    scanner->ticks = position.ticks;
    scanner->buffer_offset = scanner->chunk_end = position.offset;
    if (position.offset) {
        assert(position.chunks >= 1 && position.chunks <= scanner->stream->chunks.count);
        struct chunk_place place = scanner->stream->chunks.items[position.chunks - 1];
        scanner->chunk_end = (uint64_t)place.block * TRACE_BLOCK + place.size;
    }
}

int scanner_corrupt(const struct scanner *scanner, const char *cause)
{
    return file_corrupt(scanner->file, offset_of(scanner), cause);
}

int scanner_enter(struct scanner *scanner, size_t number)
{
    assert(number < scanner->stream->chunks.count);
    struct chunk_place place = scanner->stream->chunks.items[number];
    uint64_t offset = (uint64_t)place.block * TRACE_BLOCK;
    struct read_progress *progress = &scanner->file->reader->progress;
    struct trace_chunk chunk = {0};
    ssize_t got = file_read(scanner->file, &chunk, sizeof chunk, offset);

    if (got < 0)
        return got;
    if (progress->show && scanner->limited && chunk.magic == CHUNK_EVENTS) {
        progress->done += place.size;
        progress->show((double)progress->done / (double)progress->total);
    }
    scanner_seek(scanner, (struct stream_position){.chunks = number + 1,
                                                   .offset = offset + sizeof chunk,
                                                   .ticks = chunk.ticks});
    return 0;
}

static int enter_next_chunk(struct scanner *scanner)
{
    struct stream_position end = scanner_tell(scanner);
    int error = scanner_enter(scanner, end.chunks);

    /* A chunk starts at the time of the last record before it. */
    if (!error && scanner->limited && end.chunks && scanner->ticks != end.ticks)
        return file_corrupt(scanner->file, end.offset,
                            "records have been replaced by zeros, or damaged");
    return error;
}

/* Whether the next `size` bytes exist. If so, they are in the buffer. */
static int refill(struct scanner *scanner, size_t size)
{
    uint64_t offset = offset_of(scanner), end = scanner->chunk_end;

    if (scanner->limited)
        end = MIN(end, scanner->stream->end.offset);
    if (offset + size > end)
        return 0;
    /* A read that crosses into the next packed piece would unpack that twice. */
    size_t wanted = MIN(end, roundup(offset + size, scanner->read_size)) - offset;
    if (wanted > scanner->buffer_size || !scanner->buffer) {
        uint32_t *buffer = malloc(wanted);
        if (!buffer)
            return reader_out_of_memory(scanner->file->reader);
        free(scanner->buffer);
        scanner->buffer = buffer;
        scanner->buffer_size = wanted;
    }
    scanner->at = scanner->end = scanner->buffer;
    scanner->buffer_offset = offset;
    ssize_t got = file_read(scanner->file, scanner->buffer, wanted, offset);
    if (got < 0)
        return got;
    if ((size_t)got < wanted && scanner->limited)
        return scanner_corrupt(scanner, "it has shrunk while it was being read");
    scanner->end += got / sizeof(uint32_t);
    return (size_t)got >= size;
}

static int need_words(struct scanner *scanner, size_t words)
{
    size_t size = words * sizeof(uint32_t);

    return (uintptr_t)scanner->end - (uintptr_t)scanner->at >= size ? 1 : refill(scanner, size);
}

static int take_long_record(struct scanner *scanner, struct scanned_record *record)
{
    uint32_t word = *scanner->at, words = word & RECORD_WORDS_MAX;

    if (offset_of(scanner) + (RECORD_HEAD_WORDS + words) * sizeof word > scanner->chunk_end)
        return scanner_corrupt(scanner, "a record runs past the end of its chunk");
    int found = need_words(scanner, RECORD_HEAD_WORDS + words);
    if (found <= 0)
        return found;
    *record = (struct scanned_record){.type = word >> RECORD_TYPE_SHIFT,
                                      .flags = word >> RECORD_FLAGS_SHIFT & 0xff,
                                      .id = words ? scanner->at[RECORD_HEAD_WORDS] : 0,
                                      .size = words * sizeof word,
                                      .payload = scanner->at + RECORD_HEAD_WORDS};
    if (record->size < least_payload[record->type])
        return scanner_corrupt(scanner, "a record is too short for its type");
    scanner->ticks += scanner->at[1];
    scanner->at += RECORD_HEAD_WORDS + words;
    return 1;
}

int scanner_next_slowly(struct scanner *scanner, struct scanned_record *record)
{
    for (;;) {
        int found = need_words(scanner, 1);
        if (found < 0)
            return found;
        if (!found || !scanner->at || !*scanner->at) {
            if (scanner->chunks == scanner->stream->chunks.count ||
                (scanner->chunk_limit && scanner->chunks >= scanner->chunk_limit))
                return 0;
            int error = enter_next_chunk(scanner);
            if (error)
                return error;
        } else if (scanner_take_word(scanner, record)) {
            return 1;
        } else {
            found = take_long_record(scanner, record);
            if (found <= 0 || record->type != TRACE_TIME)
                return found;
            memcpy(&scanner->ticks, record->payload, sizeof scanner->ticks);
        }
    }
}

void scanner_free(struct scanner *scanner)
{
    free(scanner->buffer);
}
