/* Work whose place shows in samples: each function has a loop of its own, and reads the clock only
 * now and then. */
#pragma once

#include <stdio.h>
#include <time.h>

static inline double seconds(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Defines a function that computes for so many ms, and returns the seconds that it has taken. */
#define WORK(name)                                                                                 \
    static __attribute__((noinline, unused)) double name(double ms)                                \
    {                                                                                              \
        double start = seconds(CLOCK_MONOTONIC), now = start;                                      \
        for (; now < start + ms / 1e3; now = seconds(CLOCK_MONOTONIC))                             \
            for (volatile int i = __LINE__; i < 20000;)                                            \
                i = i + 1;                                                                         \
        return now - start;                                                                        \
    }

WORK(usual_work)
WORK(planted_work)
