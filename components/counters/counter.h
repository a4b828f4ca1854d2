/* A counter is one number in one file. This describes how to find it in the file's text, and how
 * its readings become a value.
 *
 * Ownership: it allocates nothing. Whoever fills in a term says how long its texts last.
 * Threads: these are plain values, which nothing changes once an event is defined. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COUNTER_NS_PER_MS UINT64_C(1000000)

struct counter {
    /* Finds the number in the text; NULL if it stands alone. It must be safe in a signal handler.
     * parse.h has parts to make one of. */
    bool (*parse)(const struct counter *counter, const char *text, uint64_t *number);
    unsigned field; /* tells `parse` which number is wanted */

    bool gauge;          /* signed, and read as it is */
    bool outlives_file;  /* it does not start from 0 when its driver is loaded again */
    uint64_t ceiling;    /* a narrow counter sticks here; a reading above shows that it is wide */
    uint64_t range;      /* if not 0, it wraps to 0 at this value */
    uint64_t wrap_ns;    /* the least time from one wrap to the next */
    uint64_t wraps_from; /* a decrease from below this is a reset, and no wrap */

    unsigned renewal_ms; /* if not 0, its device updates it only this often */
    bool has_lifespan;   /* the kernel caches it, for the time in its folder's `lifespan` */
};

/* How often to read it so that no wrap is missed; 0 if that does not matter. */
static inline unsigned counter_poll_ms(const struct counter *counter)
{
    const uint64_t reads_per_wrap = 4, least_ms = 10, most_ms = 10000;
    uint64_t ms = counter->wrap_ns / (reads_per_wrap * COUNTER_NS_PER_MS);

    if (!counter->range)
        return 0;
    if (ms < least_ms)
        return least_ms;
    return ms > most_ms ? most_ms : ms;
}

/* An event is the sum of its terms, each a counter times its scale. */
struct term {
    const char *path;
    struct counter counter;
    unsigned scale;   /* 0 stands for 1 */
    const char *port; /* in `all` and `local`, the folder of the port that it belongs to */
};
