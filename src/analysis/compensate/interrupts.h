/* A sample of hot code interrupts its thread, for a time that depends on the machine. It shows
 * where events are close: gaps with a sample are that much longer than others. */
#pragma once

#include "analysis/clocks/clocks.h"
#include "analysis/code/samples.h"

#define INTERRUPTED_GAP_MAX 200e3 /* ns; in a longer gap, an interrupt is lost in the noise */

/* Of one thread. */
struct interrupts {
    struct sample_cursor cursor;
    double next;          /* the time of its next sample */
    double gaps, squares; /* sums over the gaps that had none */
    double excess, count; /* and over those that had one */
};

static inline void interrupts_advance(struct interrupts *interrupts, const struct clocks *clocks,
                                      uint32_t process)
{
    const struct code_sample *sample = sample_before(&interrupts->cursor, INT64_MAX);

    interrupts->next = sample ? (double)clocks_time(clocks, process, sample->time) : INFINITY;
}

HOT void interrupts_note_gap(struct interrupts *interrupts, double gap)
{
    if (gap < INTERRUPTED_GAP_MAX) {
        interrupts->gaps += gap;
        interrupts->squares += gap * gap;
    }
}

/* For a gap with so many samples. A sample hits a gap the more likely the longer that is. */
static inline double interrupts_cost(struct interrupts *interrupts, double gap, double samples)
{
    if (gap < INTERRUPTED_GAP_MAX && samples == 1 && interrupts->gaps > 0) {
        interrupts->excess += gap - interrupts->squares / interrupts->gaps;
        interrupts->count++;
    }
    /* The first few say little, so they are taken to have had others of no cost. */
    return fmin(samples * fmax(interrupts->excess, 0) / (interrupts->count + 1), gap);
}
