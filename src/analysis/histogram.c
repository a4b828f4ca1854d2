#include "analysis/histogram.h"

#include <math.h>

static uint64_t count_at(const struct histogram *histogram, size_t bucket)
{
    const uint64_t *octave = histogram->octaves[bucket / STEPS];

    return octave ? octave[bucket % STEPS] : 0;
}

double histogram_percentile(const struct histogram *histogram, int percent)
{
    uint64_t all = 0, seen = 0;
    size_t bucket = 0;

    for (size_t octave = 0; octave < COUNT_OF(histogram->octaves); octave++)
        for (size_t step = 0; histogram->octaves[octave] && step < STEPS; step++)
            all += histogram->octaves[octave][step];
    if (!all)
        return NAN;
    while ((seen += count_at(histogram, bucket)) * 100 < all * percent)
        bucket++;
    if (bucket < STEPS)
        return (double)bucket;
    double width = ldexp(1, (int)(bucket / STEPS) - 1);
    return (double)(STEPS + bucket % STEPS) * width + (width - 1) / 2;
}

void histogram_send(const struct histogram *histogram, uint32_t to)
{
    uint64_t used = 0;

    for (size_t i = 0; i < COUNT_OF(histogram->octaves); i++)
        used |= (uint64_t)(histogram->octaves[i] != NULL) << i;
    SEND_TO(to, used);
    for (size_t i = 0; i < COUNT_OF(histogram->octaves); i++)
        if (histogram->octaves[i])
            partitions_send(to, histogram->octaves[i], STEPS * sizeof(uint64_t));
}

void histogram_take(struct histogram *histogram, struct packets *received)
{
    uint64_t used = *NEXT_PACKET(received, uint64_t), counts[STEPS];

    for (size_t i = 0; i < COUNT_OF(histogram->octaves); i++) {
        if (!(used >> i & 1) || !TAKE(received, &counts))
            continue;
        if (!histogram->octaves[i])
            histogram->octaves[i] = NEW(uint64_t, STEPS);
        for (size_t step = 0; step < STEPS; step++)
            histogram->octaves[i][step] += counts[step];
    }
}

void histogram_free(struct histogram *histogram)
{
    for (size_t i = 0; i < COUNT_OF(histogram->octaves); i++)
        free(histogram->octaves[i]);
    *histogram = (struct histogram){0};
}
