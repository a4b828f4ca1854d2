/* Turns one counter's readings into a value that only rises. One thread at a time gives it
 * readings; others may read its atomic fields. */
#pragma once

#include <stdatomic.h>

#include "base/hot.h"
#include "counters/counter.h"

struct track {
    _Atomic uint64_t value;  /* the rise since it was added, or a gauge's reading */
    _Atomic unsigned status; /* TARE_SATURATED and TARE_READ_FAILED, as of now */
    unsigned generation;     /* of the file */
    uint64_t previous;
    uint64_t plain_below; /* a reading from `previous` up to this needs nothing but adding */
    struct track *next;   /* of the same file */
    struct counter counter;

    _Atomic unsigned resets, gaps;
    uint64_t previous_ns;
    unsigned users;
    bool primed, wide;
    struct input *input;
};

void track_accept(struct track *track, uint64_t reading, unsigned generation);
void track_reject(struct track *track);

/* The same as track_accept for most readings; false, with nothing done, for the others. */
HOT bool track_accept_plain(struct track *track, uint64_t reading, unsigned generation)
{
    uint64_t value = atomic_load_explicit(&track->value, memory_order_relaxed);

    if (RARELY(reading < track->previous) || RARELY(reading >= track->plain_below) ||
        RARELY(generation != track->generation))
        return false;
    if (RARELY(track->counter.gauge)) {
        value = reading;
    } else {
        value += reading - track->previous;
        track->previous = reading;
    }
    atomic_store_explicit(&track->value, value, memory_order_relaxed);
    return true;
}
