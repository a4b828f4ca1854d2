#include "timing/overlap.h"

#include <sys/param.h>

#include "format/stream.h"

enum {
    DENSE =
        20, /* gaps are shorter than so many probes; in longer ones the effect is lost in noise */
    SETTLING = 2 + sizeof(struct trace_whole_cost) / 4 + 12, /* words: a record, and events */
};

static void add_sample(struct overlap *overlap, const uint32_t *burst_end)
{
    struct word_sums fenced, free;

    /* The names are compared as a sum, so a loop may be entered anywhere. */
    if (!stream_sum_words(burst_end - OVERLAP_WINDOW, OVERLAP_WINDOW, &fenced) ||
        !stream_sum_words(burst_end + SETTLING, OVERLAP_WINDOW, &free) ||
        fenced.names != free.names)
        return;
    int64_t saved = 1000 * ((int64_t)fenced.ticks - (int64_t)free.ticks) / OVERLAP_WINDOW;
    overlap->samples[overlap->count++ % OVERLAP_SAMPLES] =
        (int32_t)(overlap->fenced_milliticks - saved);
}

/* By its last words. Among other records, a burst gives no sample. */
static bool has_only_regions(const struct tare_stream *stream)
{
    struct word_sums sums;

    return stream->cursor && stream->cursor - stream_first_word(stream) >= OVERLAP_WINDOW &&
           stream_sum_words(stream->cursor - OVERLAP_WINDOW, OVERLAP_WINDOW, &sums);
}

bool overlap_observe(struct overlap *overlap, const struct tare_stream *stream)
{
    const uint32_t *first = stream_first_word(stream);

    if (overlap->burst_end > first && overlap->burst_end < stream->cursor &&
        stream->cursor >= overlap->burst_end + SETTLING + OVERLAP_WINDOW)
        add_sample(overlap, overlap->burst_end);
    overlap->burst_end = NULL;
    overlap->fenced = 0;
    return first && has_only_regions(stream) &&
           1000 * stream_chunk_ticks(stream) <
               (uint64_t)DENSE * overlap->cost.region_milliticks * (stream->cursor - first);
}

uint32_t overlap_least(const struct overlap *overlap)
{
    enum {
        ENOUGH = 3
    };
    int count = (int)MIN(overlap->count, OVERLAP_SAMPLES);

    for (int i = 0; count >= ENOUGH && i < count; i++) {
        int below = 0;
        for (int other = 0; other < count; other++)
            below += overlap->samples[other] < overlap->samples[i] ||
                     (overlap->samples[other] == overlap->samples[i] && other < i);
        if (below == count / 2)
            return MIN((uint32_t)MAX(overlap->samples[i], 0), overlap->cost.region_milliticks);
    }
    return overlap->cost.region_milliticks;
}
