/* Percentiles of any number of durations, to 1.6%, in a few KiB. */
#pragma once

#include "analysis/partitions/partitions.h"

enum {
    STEP_BITS = 5,
    STEPS = 1 << STEP_BITS
};

/* Each doubling has STEPS counts, made when first needed. All zero is empty. */
struct histogram {
    uint64_t *octaves[64 - STEP_BITS];
};

static inline void histogram_add(struct histogram *histogram, int64_t ns)
{
    int octave = 64 - __builtin_clzll(ns | (STEPS - 1)) - STEP_BITS;

    if (!histogram->octaves[octave])
        histogram->octaves[octave] = NEW(uint64_t, STEPS);
    histogram->octaves[octave][(ns >> (octave ? octave - 1 : 0)) % STEPS]++;
}

/* The least duration that `percent` of them do not exceed; NAN if there are none. */
double histogram_percentile(const struct histogram *histogram, int percent);

/* One partition posts it, and another adds that to its own. */
void histogram_send(const struct histogram *histogram, uint32_t to);
void histogram_take(struct histogram *histogram, struct packets *received);

/* Leaves it empty. */
void histogram_free(struct histogram *histogram);
