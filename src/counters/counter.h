/* One number in one file, and how its readings become a value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct counter {
    const char *key;  /* the number follows this word at the start of a line; or */
    unsigned column;  /* it is this word of the file, from 1; or the file holds nothing else */
    bool gauge;       /* signed, and read as it is */
    uint64_t ceiling; /* a narrow counter sticks here */
    uint64_t range;   /* it wraps here, */
    uint64_t wrap_ns; /* in no less than this time */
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
    const char *port; /* a port's folder: the term counts only if that port is the nearest */
};
