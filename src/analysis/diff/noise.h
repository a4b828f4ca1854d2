/* How much of the difference between two sets of runs may be chance.
 *
 * Ownership: it allocates nothing.
 * Threads: one at a time, since lgamma sets a global variable. */
#pragma once

#include <stddef.h>

/* One time, over the runs of a side. */
struct timing {
    size_t runs;
    long double sum, sum_of_squares;
    long double samples; /* of hot code, if the time comes from those */
};

static inline double timing_mean(const struct timing *timing)
{
    return (double)(timing->sum / timing->runs);
}

/* Half the width of the 95% confidence interval for the difference of the means. NAN if neither
 * repeats nor samples tell. */
double noise_margin(const struct timing *a, const struct timing *b);
