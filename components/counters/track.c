#include "counters/track.h"

#include "base/clock.h"
#include "base/source.h"

static void watch_for_gap(struct track *track)
{
    /* No real counter wraps faster than this, whatever range it claims. */
    const uint64_t quickest_wrap_ns = UINT64_C(10000000000);
    uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE), gap = now - track->previous_ns;

    track->previous_ns = now;
    if (track->primed && gap > track->counter.wrap_ns && gap > quickest_wrap_ns)
        track->gaps++;
}

static uint64_t rise_to(struct track *track, uint64_t reading, bool replaced)
{
    const struct counter *counter = &track->counter;

    if (!replaced && reading >= track->previous)
        return reading - track->previous;
    if (!replaced && track->previous >= counter->wraps_from && track->previous <= counter->range)
        return reading + (counter->range - track->previous);
    track->resets++;
    return counter->outlives_file ? 0 : reading;
}

void track_accept(struct track *track, uint64_t reading, unsigned generation)
{
    const struct counter *counter = &track->counter;

    if (track_accept_plain(track, reading, generation))
        return;
    if (counter->range)
        watch_for_gap(track);
    if (counter->gauge)
        track->value = reading;
    else if (track->primed)
        atomic_store_explicit(
            &track->value, track->value + rise_to(track, reading, generation != track->generation),
            memory_order_relaxed);
    track->previous = counter->gauge ? 0 : reading;
    track->generation = generation;
    track->primed = true;
    track->wide |= !counter->ceiling || reading > counter->ceiling;

    bool saturated = !track->wide && reading == counter->ceiling;
    track->plain_below = counter->range || saturated ? 0
                         : track->wide               ? UINT64_MAX
                                                     : counter->ceiling;
    /* Last, so that whoever sees a failure end sees the value that ended it. */
    atomic_store_explicit(&track->status, saturated ? TARE_SATURATED : 0, memory_order_release);
}

void track_reject(struct track *track)
{
    track->plain_below = 0;
    track->status |= TARE_READ_FAILED;
}
