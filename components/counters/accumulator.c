#include "counters/accumulator.h"

#include "base/clock.h"
#include "base/source.h"

static void watch_for_gap(struct accumulator *accumulator)
{
    /* No real counter wraps faster than this, whatever range it claims. */
    const uint64_t quickest_wrap_ns = UINT64_C(10000000000);
    uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    uint64_t gap = now - accumulator->previous_ns;

    accumulator->previous_ns = now;
    if (accumulator->has_reading && gap > accumulator->counter.wrap_ns && gap > quickest_wrap_ns)
        accumulator->gaps++;
}

/* A decrease is a wrap where the counter can have wrapped, and otherwise a reset. */
static uint64_t rise_to(struct accumulator *accumulator, uint64_t reading, bool is_new_file)
{
    const struct counter *counter = &accumulator->counter;
    uint64_t previous = accumulator->previous;

    if (!is_new_file && reading >= previous)
        return reading - previous;
    if (!is_new_file && previous >= counter->wraps_from && previous <= counter->range)
        return reading + (counter->range - previous);
    accumulator->resets++;
    return counter->outlives_file ? 0 : reading;
}

/* A counter that wraps has no ordinary readings, since the time of each is needed to find gaps. */
static uint64_t ordinary_limit(const struct accumulator *accumulator, bool is_saturated)
{
    if (accumulator->counter.range || is_saturated)
        return 0;
    return accumulator->is_wide ? UINT64_MAX : accumulator->counter.ceiling;
}

void accumulator_accept(struct accumulator *accumulator, uint64_t reading, unsigned generation)
{
    const struct counter *counter = &accumulator->counter;

    if (accumulator_accept_ordinary(accumulator, reading, generation))
        return;
    if (counter->range)
        watch_for_gap(accumulator);
    if (counter->gauge) {
        accumulator->value = reading;
    } else if (accumulator->has_reading) {
        uint64_t rise = rise_to(accumulator, reading, generation != accumulator->generation);
        atomic_store_explicit(&accumulator->value, accumulator->value + rise, memory_order_relaxed);
    }
    accumulator->previous = counter->gauge ? 0 : reading;
    accumulator->generation = generation;
    accumulator->has_reading = true;
    if (!counter->ceiling || reading > counter->ceiling)
        accumulator->is_wide = true;

    bool is_saturated = !accumulator->is_wide && reading == counter->ceiling;
    accumulator->ordinary_below = ordinary_limit(accumulator, is_saturated);
    /* Last, so that whoever sees a failure end sees the value that ended it. */
    atomic_store_explicit(&accumulator->status, is_saturated ? TARE_SATURATED : 0,
                          memory_order_release);
}

void accumulator_note_failure(struct accumulator *accumulator)
{
    accumulator->ordinary_below = 0;
    accumulator->status |= TARE_READ_FAILED;
}
