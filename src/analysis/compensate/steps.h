/* Keeps the new times of a thread's events between moving and writing them. They lie in a row of
 * a store, as steps from one time to the next, which take 4 bytes each.
 *
 * Ownership: the caller owns the store; this allocates nothing else.
 * Threads: one at a time. */
#pragma once

#include <sys/param.h>

#include "analysis/store.h"

/* The high 24 bits are the ns since the step before, and the low 8 bits the number of events at the
 * new time. A step with no events bridges a long gap, and counts in units of STEP_NS_LIMIT. */
typedef uint32_t time_step;

enum {
    STEP_EVENT_BITS = 8,
    STEP_EVENTS_MAX = (1 << STEP_EVENT_BITS) - 1,
    STEP_NS_LIMIT = 1 << (32 - STEP_EVENT_BITS)
};

#define STEP_TIME_MAX 0x1p62 /* so that a damaged trace's time still fits an integer */

HOT uint64_t whole_ns(double time)
{
    return time > 0 ? (uint64_t)(MIN(time, STEP_TIME_MAX) + 0.5) : 0;
}

/* A place in the row. All zero is its start. */
struct steps {
    uint64_t count, ns;   /* the steps so far, and their sum */
    uint32_t events_left; /* at `ns`, while it is read */
};

HOT void steps_put(struct steps *steps, struct store *store, uint32_t thread, uint32_t length,
                   uint32_t events)
{
    time_step *step = store_write(store, thread, steps->count++);

    *step = length << STEP_EVENT_BITS | events;
}

/* Adds events at one time, or at the latest time so far if that is later. */
HOT void steps_add(struct steps *steps, struct store *store, uint32_t thread, uint64_t ns,
                   uint32_t events)
{
    uint64_t gap = MAX(ns, steps->ns) - steps->ns;

    steps->ns += gap;
    while (RARELY(gap >= STEP_NS_LIMIT)) {
        uint64_t units = MIN(gap / STEP_NS_LIMIT, STEP_NS_LIMIT - 1);
        steps_put(steps, store, thread, units, 0);
        gap -= units * STEP_NS_LIMIT;
    }
    while (events) {
        uint32_t some = MIN(events, STEP_EVENTS_MAX);
        steps_put(steps, store, thread, gap, some);
        events -= some;
        gap = 0;
    }
}

/* The time of the next event. */
HOT uint64_t steps_next(struct steps *steps, struct store *store, uint32_t thread)
{
    while (!steps->events_left) {
        time_step next = *(const time_step *)store_read(store, thread, steps->count++);
        if (RARELY(!next)) /* the store has failed */
            return steps->ns;
        steps->events_left = next & STEP_EVENTS_MAX;
        steps->ns += (uint64_t)(next >> STEP_EVENT_BITS) * (steps->events_left ? 1 : STEP_NS_LIMIT);
    }
    steps->events_left--;
    return steps->ns;
}
