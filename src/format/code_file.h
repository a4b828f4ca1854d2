/* The samples of one process's program counters. `tare record` writes them from outside, so they
 * have a file of their own, HOST.PID.code, in the format of any other. Its ticks are the ns of
 * CLOCK_MONOTONIC_RAW, and its first anchor is when the process began to run its program.
 *
 * Each thread has a stream of marks, whose names have NAME_PLACE. A summary has one stream for all
 * threads, with a tally for each name.
 *
 * Ownership: it has only constants and a test of a name, and allocates nothing.
 * Threads: any. */
#pragma once

#include <stdbool.h>
#include <string.h>

#define CODE_SUFFIX ".code"

/* Other people's files have that suffix too, but hardly after a dot and a number. */
static inline bool is_code_file_name(const char *name)
{
    const char *suffix = strrchr(name, '.'), *number = suffix;

    if (!suffix || *name == '.' || strcmp(suffix, CODE_SUFFIX) != 0)
        return false;
    while (number > name && number[-1] >= '0' && number[-1] <= '9')
        number--;
    return number < suffix && number > name && number[-1] == '.';
}

/* Properties. */
#define CODE_PERIOD "period" /* the ns of a thread's CPU time for which one sample stands */
#define CODE_SOURCE "source" /* one of the next three */
#define CODE_FROM_PERF "perf_event"
#define CODE_FROM_USER_PERF "perf_event without the kernel"
#define CODE_FROM_TIMERS "timers"

/* Only in a file without samples, which `tare record` writes for its whole command unless that is a
 * rank. It has no end if either was killed. */
#define CODE_COMMAND "command"

#define CODE_IN_KERNEL "[kernel]"
#define CODE_UNKNOWN "[unknown]"
