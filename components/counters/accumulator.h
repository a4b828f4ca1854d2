/* An accumulator turns the successive readings of one counter into a value that only rises, across
 * wraps and resets. For a gauge it keeps the latest reading.
 *
 * Ownership: file_reader.c allocates and frees accumulators; nothing here allocates.
 * Threads: one thread at a time gives it readings, also from a signal handler. Others may read its
 * atomic fields meanwhile. */
#pragma once

#include <stdatomic.h>

#include "base/hot.h"
#include "counters/counter.h"

struct accumulator {
    _Atomic uint64_t value;   /* the rise since the first reading, or a gauge's reading */
    _Atomic unsigned status;  /* TARE_SATURATED and TARE_READ_FAILED, as of the last reading */
    unsigned generation;      /* the file's, at the last reading; see struct event_file */
    uint64_t previous;        /* the last reading; 0 for a gauge */
    uint64_t ordinary_below;  /* a reading from `previous` up to this only needs to be added */
    struct accumulator *next; /* for another counter of the same file */
    struct counter counter;

    _Atomic unsigned resets; /* how often the counter has started again */
    _Atomic unsigned gaps;   /* how often it went unread for so long that it may have wrapped */
    uint64_t previous_ns;    /* the time of the last reading, for a counter that wraps */
    unsigned users;          /* the terms of slots that refer to it */
    bool has_reading;
    bool is_wide;        /* it is known not to stick at counter.ceiling */
    struct input *input; /* its file */
};

void accumulator_accept(struct accumulator *accumulator, uint64_t reading, unsigned generation);

/* Flags it as failing until the next reading. It keeps its value. */
void accumulator_note_failure(struct accumulator *accumulator);

/* As accumulator_accept, for an ordinary reading. Returns false, with nothing done, for one that
 * may mean a wrap, a reset, saturation or the end of a failure. */
HOT bool accumulator_accept_ordinary(struct accumulator *accumulator, uint64_t reading,
                                     unsigned generation)
{
    uint64_t value = atomic_load_explicit(&accumulator->value, memory_order_relaxed);

    if (RARELY(reading < accumulator->previous) || RARELY(reading >= accumulator->ordinary_below) ||
        RARELY(generation != accumulator->generation))
        return false;
    if (RARELY(accumulator->counter.gauge)) {
        value = reading;
    } else {
        value += reading - accumulator->previous;
        accumulator->previous = reading;
    }
    atomic_store_explicit(&accumulator->value, value, memory_order_relaxed);
    return true;
}
