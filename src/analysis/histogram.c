#include "analysis/histogram.h"

#include <assert.h>
#include <math.h>

static uint64_t count_at(const struct histogram *histogram, size_t bucket)
{
    const uint64_t *octave = histogram->octaves[bucket / OCTAVE_STEPS];

    return octave ? octave[bucket % OCTAVE_STEPS] : 0;
}

double histogram_percentile(const struct histogram *histogram, int percent)
{
    uint64_t all = 0;
    size_t bucket = 0;

    assert(percent <= 100);

    for (size_t octave = 0; octave < COUNT_OF(histogram->octaves); octave++)
        for (size_t step = 0; histogram->octaves[octave] && step < OCTAVE_STEPS; step++)
            all += histogram->octaves[octave][step];
    if (!all)
        return NAN;
    for (uint64_t seen = count_at(histogram, 0); seen * 100 < all * percent;) {
        bucket++;
        seen += count_at(histogram, bucket);
    }
    if (bucket < OCTAVE_STEPS)
        return (double)bucket;
    /* The middle of the step. */
    double width = ldexp(1, (int)(bucket / OCTAVE_STEPS) - 1);
    return (double)(OCTAVE_STEPS + bucket % OCTAVE_STEPS) * width + (width - 1) / 2;
}

void histogram_send(const struct histogram *histogram, uint32_t to)
{
    uint64_t used = 0;

    for (size_t i = 0; i < COUNT_OF(histogram->octaves); i++)
        if (histogram->octaves[i])
            used |= UINT64_C(1) << i;
    SEND_TO(to, used);
    for (size_t i = 0; i < COUNT_OF(histogram->octaves); i++)
        if (histogram->octaves[i])
            partitions_send(to, histogram->octaves[i], OCTAVE_STEPS * sizeof(uint64_t));
}

void histogram_take(struct histogram *histogram, struct packets *received)
{
    uint64_t used = *NEXT_PACKET(received, uint64_t);

    for (size_t i = 0; i < COUNT_OF(histogram->octaves); i++) {
        if (!(used & UINT64_C(1) << i))
            continue;
        const uint64_t *counts = packets_take_expected(received, OCTAVE_STEPS * sizeof *counts);
        if (!histogram->octaves[i])
            histogram->octaves[i] = NEW(uint64_t, OCTAVE_STEPS);
        for (size_t step = 0; step < OCTAVE_STEPS; step++)
            histogram->octaves[i][step] += counts[step];
    }
}

void histogram_free(struct histogram *histogram)
{
    for (size_t i = 0; i < COUNT_OF(histogram->octaves); i++)
        free(histogram->octaves[i]);
    *histogram = (struct histogram){0};
}
