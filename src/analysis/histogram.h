/* Percentiles of any number of durations, to 1.6%, in a few KiB. Each octave, from a duration to
 * its double, is divided into equal steps with a count for each. Octave 0 has the shortest
 * durations, one ns to a step.
 *
 * Ownership: an octave is allocated at its first use, and histogram_free releases all.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/partitions/partitions.h"

enum {
    OCTAVE_STEP_BITS = 5,
    OCTAVE_STEPS = 1 << OCTAVE_STEP_BITS
};

/* All zero is empty. */
struct histogram {
    uint64_t *octaves[64 - OCTAVE_STEP_BITS];
};

/* `ns` is not negative. */
static inline void histogram_add(struct histogram *histogram, int64_t ns)
{
    int octave = 64 - __builtin_clzll(ns | (OCTAVE_STEPS - 1)) - OCTAVE_STEP_BITS;
    int step_width_bits = octave ? octave - 1 : 0;

    if (!histogram->octaves[octave])
        histogram->octaves[octave] = NEW(uint64_t, OCTAVE_STEPS);
    histogram->octaves[octave][(ns >> step_width_bits) % OCTAVE_STEPS]++;
}

/* The least duration that `percent` of them do not exceed; NAN if there are none. */
double histogram_percentile(const struct histogram *histogram, int percent);

/* One partition sends it, and another adds that to its own. */
void histogram_send(const struct histogram *histogram, uint32_t to);
void histogram_take(struct histogram *histogram, struct packets *received);

/* Leaves it empty. */
void histogram_free(struct histogram *histogram);
