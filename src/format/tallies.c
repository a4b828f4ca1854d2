/* The functions of writer.h for a thread's tallies. */
#include <sys/param.h>

#include "base/array.h"
#include "format/chunk.h"

static size_t capacity(const struct trace_chunk *chunk)
{
    return (chunk->size - sizeof *chunk) / sizeof(struct trace_tally);
}

struct trace_tally *tare_tallies_add(struct tare_tallies *tallies, const struct tare_stream *stream,
                                     enum tally_type type, uint32_t name, uint32_t sample)
{
    struct trace_chunk *chunk = tallies->count ? tallies->chunks[tallies->count - 1].memory : NULL;

    if (!chunk || tallies->used == capacity(chunk)) {
        struct trace_chunk header = {.magic = CHUNK_TALLIES,
                                     .size = TRACE_BLOCK,
                                     .stream = stream->number,
                                     .tid = stream->tid};
        if (chunk)
            header.size = MIN(2 * chunk->size, TRACE_CHUNK_MAX);
        if (tallies->count == COUNT_OF(tallies->chunks))
            return NULL;
        int error = chunk_append(&tallies->chunks[tallies->count], stream->file, header);
        if (error) {
            chunk_note_failure(stream->file, error);
            return NULL;
        }
        chunk = tallies->chunks[tallies->count++].memory;
        tallies->used = 0;
    }
    struct trace_tally *tally = (struct trace_tally *)(chunk + 1) + tallies->used++;
    tally->type = type;
    tally->sample = sample;
    tally->min_ticks = type == TALLY_REGION ? UINT64_MAX : 0;
    /* Release: a live reader that sees the name sees what the entry is. */
    __atomic_store_n(&tally->name, name, __ATOMIC_RELEASE);
    return tally;
}

struct trace_tally *tare_tallies_find(struct tare_tallies *tallies,
                                      const struct tare_stream *stream, enum tally_type type,
                                      uint32_t name, uint32_t sample)
{
    for (uint32_t i = 0; i < tallies->count; i++) {
        struct trace_chunk *chunk = tallies->chunks[i].memory;
        struct trace_tally *first = (struct trace_tally *)(chunk + 1);
        for (struct trace_tally *tally = first; tally < first + capacity(chunk); tally++)
            if (tally->name == name && tally->type == type && tally->sample == sample)
                return tally;
    }
    return tare_tallies_add(tallies, stream, type, name, sample);
}

void tare_tallies_flush(const struct tare_tallies *tallies, struct tare_file *file)
{
    for (uint32_t i = 0; i < tallies->count; i++)
        chunk_store(&tallies->chunks[i], file);
}

void tare_tallies_close(struct tare_tallies *tallies, struct tare_file *file)
{
    while (tallies->count)
        chunk_release(&tallies->chunks[--tallies->count], file);
}
