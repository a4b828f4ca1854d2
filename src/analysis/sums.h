/* The calls of a region and their times, as profiles sum them.
 *
 * Ownership: it allocates nothing.
 * Threads: any; it has no state. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Recursion counts once in `total`. `overhead` is the part of it that was tare's. */
struct sums {
    uint64_t calls, unfinished;
    int64_t total, self;
    long double overhead;     /* NAN where calls were left out of the trace */
    long double unseen_calls; /* those that a budget has left out, and that `calls` stand for */
    bool is_estimate;
    bool around_samples; /* a budget has left out regions inside it, so `self` is not known */
};

/* For any struct with these fields. Times are added as unsigned numbers, so that a damaged trace
 * can make them wrap, but not overflow. */
#define ADD_SUMS(sums, more)                                                                       \
    do {                                                                                           \
        (sums)->calls += (more).calls;                                                             \
        (sums)->unfinished += (more).unfinished;                                                   \
        (sums)->total += (uint64_t)(more).total;                                                   \
        (sums)->self += (uint64_t)(more).self;                                                     \
        (sums)->overhead += (more).overhead;                                                       \
        (sums)->unseen_calls += (more).unseen_calls;                                               \
        (sums)->is_estimate |= (more).is_estimate;                                                 \
        (sums)->around_samples |= (more).around_samples;                                           \
    } while (0)
