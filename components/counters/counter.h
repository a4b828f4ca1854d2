/* One number in one file, and how its readings become a value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct counter {
    /* The class's parser, and what it should look for. NULL if the number stands alone. It must be
     * safe in a signal handler; parse.h has the parts. */
    bool (*parse)(const struct counter *counter, const char *text, uint64_t *number);
    unsigned field;

    bool gauge;          /* signed, and read as it is */
    bool outlives_file;  /* it does not start from 0 when its driver is loaded again */
    uint64_t ceiling;    /* a narrow counter sticks here; a reading above shows that it is wide */
    uint64_t range;      /* it wraps here, */
    uint64_t wrap_ns;    /* in no less than this time, */
    uint64_t wraps_from; /* and a decrease from below this is a reset */

    unsigned renewal_ms; /* if not 0, its device updates it only this often */
    bool has_lifespan;   /* the kernel caches it, for the time in its folder's `lifespan` */
};

/* How often to read it so that no wrap is missed; 0 if that does not matter. */
static inline unsigned counter_poll_ms(const struct counter *counter)
{
    uint64_t ms = counter->wrap_ns / 4000000;

    return !counter->range ? 0 : ms < 10 ? 10 : ms > 10000 ? 10000 : ms;
}

/* An event is the sum of its terms. */
struct term {
    const char *path;
    struct counter counter;
    unsigned scale;   /* 0 stands for 1 */
    const char *port; /* in `all` and `local`, the folder of the port that it belongs to */
};
