#include "timing/overlap.h"

#include <sys/param.h>

#include "format/stream.h"

enum {
    /* Events are dense if their gaps are shorter than so many probes. In longer gaps the effect is
     * lost in noise. */
    DENSE = 20,

    /* The words that are skipped after a burst: its TRACE_COST, and a few events. */
    SETTLING = RECORD_HEAD_WORDS + sizeof(struct trace_whole_cost) / 4 + 12,
};

static void add_sample(struct overlap *overlap, const uint32_t *burst_end)
{
    struct word_sums fenced, unfenced;

    /* The names are compared as a sum, so a loop may be entered anywhere. */
    if (!stream_sum_words(burst_end - OVERLAP_WINDOW, OVERLAP_WINDOW, &fenced) ||
        !stream_sum_words(burst_end + SETTLING, OVERLAP_WINDOW, &unfenced) ||
        fenced.names != unfenced.names)
        return;
    int64_t saved = 1000 * ((int64_t)fenced.ticks - (int64_t)unfenced.ticks) / OVERLAP_WINDOW;
    overlap->samples[overlap->count++ % OVERLAP_SAMPLES] =
        (int32_t)(overlap->fenced_milliticks - saved);
}

/* Judged by the chunk's last words. A burst gives no sample if other records lie in it. */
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

/* The median of the samples, which is the one that has half of them below it. */
uint32_t overlap_least(const struct overlap *overlap)
{
    enum {
        ENOUGH = 3
    };
    int count = (int)MIN(overlap->count, OVERLAP_SAMPLES);

    for (int i = 0; count >= ENOUGH && i < count; i++) {
        int below = 0;
        for (int other = 0; other < count; other++)
            if (overlap->samples[other] < overlap->samples[i] ||
                (overlap->samples[other] == overlap->samples[i] && other < i))
                below++;
        if (below == count / 2)
            return MIN((uint32_t)MAX(overlap->samples[i], 0), overlap->cost.region_milliticks);
    }
    return overlap->cost.region_milliticks;
}
