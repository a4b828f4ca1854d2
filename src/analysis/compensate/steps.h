/* The moved times of a thread's events, in a row of a store, from moving until writing. */
#pragma once

#include <sys/param.h>

#include "analysis/store.h"

/* The next `events` lie this much after the last. With none, `ns` counts STEP_NS_LIMIT each. */
typedef uint32_t time_step; /* ns:24 events:8 */

enum {
    STEP_EVENT_BITS = 8,
    STEP_EVENTS_MAX = (1 << STEP_EVENT_BITS) - 1,
    STEP_NS_LIMIT = 1 << (32 - STEP_EVENT_BITS)
};

HOT uint64_t whole_ns(double time)
{
    return time > 0 ? (uint64_t)(MIN(time, 0x1p62) + 0.5) : 0;
}

/* A place in the row. All zero is its start. */
struct steps {
    uint64_t count, ns;
    uint32_t events_left; /* at `ns`, while it is read */
};

HOT void steps_add(struct steps *steps, struct store *store, uint32_t thread, uint64_t ns,
                   uint32_t events)
{
    uint64_t later = MAX(ns, steps->ns) - steps->ns;

    steps->ns += later;
    for (uint64_t long_steps; RARELY(later >= STEP_NS_LIMIT); later -= long_steps * STEP_NS_LIMIT) {
        long_steps = MIN(later / STEP_NS_LIMIT, STEP_NS_LIMIT - 1);
        *(time_step *)store_write(store, thread, steps->count++) = long_steps << STEP_EVENT_BITS;
    }
    for (; events; events -= MIN(events, STEP_EVENTS_MAX), later = 0)
        *(time_step *)store_write(store, thread, steps->count++) =
            later << STEP_EVENT_BITS | MIN(events, STEP_EVENTS_MAX);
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
