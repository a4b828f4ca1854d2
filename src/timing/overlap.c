#include "timing/overlap.h"

#include <sys/param.h>

enum {
    DENSE =
        20, /* gaps are shorter than so many probes; in longer ones the effect is lost in noise */
    SETTLING = 16, /* words after the burst, with its cost record */
};

struct window {
    uint64_t ticks, names;
};

/* False unless all are begins and ends. `names` is a sum, so a loop may be entered anywhere. */
static bool sum_window(const uint32_t *words, struct window *window)
{
    *window = (struct window){0};
    for (int i = 0; i < OVERLAP_WINDOW; i++) {
        if (words[i] < WORD_END)
            return false;
        window->ticks += words[i] & ((1 << BEGIN_DELTA_BITS) - 1);
        window->names += words[i] >> BEGIN_DELTA_BITS;
    }
    return true;
}

static void add_sample(struct overlap *overlap, const uint32_t *burst_end)
{
    struct window fenced, free;

    if (!sum_window(burst_end - OVERLAP_WINDOW, &fenced) ||
        !sum_window(burst_end + SETTLING, &free) || fenced.names != free.names)
        return;
    int64_t saved = 1000 * ((int64_t)fenced.ticks - (int64_t)free.ticks) / OVERLAP_WINDOW;
    overlap->samples[overlap->count++ % OVERLAP_SAMPLES] =
        (int32_t)(overlap->fenced_milliticks - saved);
}

bool overlap_observe(struct overlap *overlap, const struct tare_stream *stream)
{
    const struct trace_chunk *chunk = stream->chunk.memory;

    if (overlap->burst_end > (const uint32_t *)chunk && overlap->burst_end < stream->cursor &&
        stream->cursor >= overlap->burst_end + SETTLING + OVERLAP_WINDOW)
        add_sample(overlap, overlap->burst_end);
    overlap->burst_end = NULL;
    overlap->fenced = 0;
    return chunk && 1000 * (stream->last - chunk->ticks) <
                        (uint64_t)DENSE * overlap->cost.region_milliticks *
                            (stream->cursor - (const uint32_t *)chunk);
}

struct trace_cost overlap_cost(const struct overlap *overlap)
{
    enum {
        ENOUGH = 3
    };
    struct trace_cost cost = overlap->cost;
    int count = (int)MIN(overlap->count, OVERLAP_SAMPLES);

    for (int i = 0; count >= ENOUGH && i < count; i++) {
        int below = 0;
        for (int other = 0; other < count; other++)
            below += overlap->samples[other] < overlap->samples[i] ||
                     (overlap->samples[other] == overlap->samples[i] && other < i);
        if (below == count / 2)
            cost.region_milliticks =
                MIN((uint32_t)MAX(overlap->samples[i], 0), 2 * overlap->cost.region_milliticks);
    }
    return cost;
}
