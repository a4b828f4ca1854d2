/* Estimates what the samples of hot code have cost a thread. Each sample interrupts it, for a
 * time that depends on the machine. That time shows where events lie close together: a gap
 * between two events that has a sample in it is that much longer than the others.
 *
 * Ownership: it allocates nothing.
 * Threads: one at a time. */
#pragma once

#include "analysis/clocks/clocks.h"
#include "analysis/code/samples.h"

#define INTERRUPTED_GAP_MAX 200e3 /* ns; in a longer gap, an interrupt is lost in the noise */

/* Of one thread. */
struct interrupts {
    struct sample_cursor cursor;
    double next;          /* the time of its next sample */
    double gaps, squares; /* sums over the gaps that had no sample */
    double excess, count; /* and over those that had one: by how much they were longer */
};

/* Sets `next`. Call it once at the start, and then whenever that time has passed. */
static inline void interrupts_advance(struct interrupts *interrupts, const struct clocks *clocks,
                                      uint32_t process)
{
    const struct code_sample *sample = sample_before(&interrupts->cursor, INT64_MAX);

    interrupts->next = sample ? (double)clocks_time(clocks, process, sample->time) : INFINITY;
}

/* For a gap without a sample. */
HOT void interrupts_add_plain_gap(struct interrupts *interrupts, double gap)
{
    if (gap < INTERRUPTED_GAP_MAX) {
        interrupts->gaps += gap;
        interrupts->squares += gap * gap;
    }
}

/* Returns the cost of the samples in a gap. A longer gap is more likely to be hit, so the gap to
 * compare with is the mean that is weighted by length: squares / gaps. */
static inline double interrupts_cost(struct interrupts *interrupts, double gap, double samples)
{
    if (gap < INTERRUPTED_GAP_MAX && samples == 1 && interrupts->gaps > 0) {
        interrupts->excess += gap - interrupts->squares / interrupts->gaps;
        interrupts->count++;
    }
    /* The first few gaps say little, so the mean counts one more, which has cost nothing. */
    return fmin(samples * fmax(interrupts->excess, 0) / (interrupts->count + 1), gap);
}
