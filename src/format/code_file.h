/* The samples of one process's program counters. `tare record` writes them from outside, so they
 * have a file of their own, HOST.PID.code, in the format of any other. Its ticks are the ns of
 * CLOCK_MONOTONIC_RAW, and its first anchor is when the process began to run its program.
 *
 * Each thread has a stream of marks, whose names have NAME_PLACE. A summary has one stream for all
 * threads, with a tally for each name. */
#pragma once

#define CODE_SUFFIX ".code"

/* Properties. */
#define CODE_PERIOD "period" /* the ns of a thread's CPU time for which one sample stands */
#define CODE_SOURCE "source" /* one of the next three */
#define CODE_FROM_PERF "perf_event"
#define CODE_FROM_USER_PERF "perf_event without the kernel"
#define CODE_FROM_TIMERS "timers"

#define CODE_IN_KERNEL "[kernel]"
#define CODE_UNKNOWN "[unknown]"
