/* Reads a group of counters, each file once, and turns their readings into values that only rise.
 * A set has a meter of its own, or shares the sampler's. One thread at a time uses a meter; others
 * may read the atomic fields of its tracks. */
#pragma once

#include "counters/counter.h"
#include "counters/file.h"

struct track {
    _Atomic uint64_t value;  /* the rise since it was added, or a gauge's reading */
    _Atomic unsigned status; /* TARE_SATURATED and TARE_READ_FAILED, as of now */
    _Atomic unsigned resets, gaps;
    uint64_t previous, previous_ns;
    unsigned generation, users;
    bool primed, failure_logged;
    struct counter counter;
    struct input *input;
    struct track *next;
};

struct input {
    struct file *file;
    struct track *tracks;
    struct input *next;
    unsigned running; /* it is read while this is not 0 */
    bool fetched;     /* a batch has just supplied `reading` */
    uint64_t reading;
};

/* All zero is an empty meter that reads with pread alone. */
struct meter {
    struct input *inputs;
    bool batched, planned;
    struct batch *batch;
};

/* Opens the file if need be, and reads it. Both need the lock. A failure has been logged. */
int meter_add(struct meter *meter, const struct term *term, struct track **track);
void meter_remove(struct meter *meter, struct track *track);

/* Decides what netlink serves, if that may have changed. Needs the lock. */
void meter_plan(struct meter *meter);

/* No lock, allocation or stdio. It changes errno. */
void meter_read(struct meter *meter);
