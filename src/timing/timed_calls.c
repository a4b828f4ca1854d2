#include "timing/timed_calls.h"

#include <sys/param.h>

#include "base/map.h"
#include "timing/thread.h"

enum {
    INTERVAL_MIN = 8,
    INTERVAL_MAX = 512,
    INTERVALS_SO_FAR = 64, /* between those two, an interval is the calls so far divided by this */
    COUNT_MIN = 8,         /* timed calls that a report needs */
    COUNT_KEPT = 64,       /* after a report, all earlier ones weigh as much as so many */
    PROBES_MAX = 400       /* a call that takes longer has met an interrupt or a page fault */
};

/* Readings of counters have their own record, and would be counted twice. */
static bool can_be_timed(const struct thread *thread)
{
    return thread->writes_events && thread->usual_mode < PROBE_FENCED && !thread->readings;
}

/* A random interval is in step with no loop. The clock's low bits are random enough. */
bool tare_timed_begin(enum trace_adapter adapter, int32_t *until_next)
{
    struct thread *thread = tare_this_thread;
    struct timed_calls *timed = &thread->timed[adapter];

    if (!can_be_timed(thread)) {
        *until_next = thread->started ? INTERVAL_MAX * INTERVALS_SO_FAR : INTERVAL_MIN;
        return false;
    }
    timed->calls += timed->interval;
    uint32_t mean = MIN(MAX(timed->calls / INTERVALS_SO_FAR, INTERVAL_MIN), INTERVAL_MAX);
    uint32_t noise = clock_counter() * HASH_MULTIPLIER >> 40;
    timed->interval = mean / 2 + noise % mean;
    *until_next = (int32_t)timed->interval - 1;
    return timed->calls && thread->probe_mode != PROBE_FENCED;
}

void tare_timed_end(enum trace_adapter adapter, uint64_t since, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;
    struct timed_calls *timed = &thread->timed[adapter];
    uint64_t start = timed_clock(adapter), idle = timed_clock(adapter) - start;
    uint64_t longest = (uint64_t)PROBES_MAX * thread->overlap.cost.region_milliticks / 1000;

    if (can_be_timed(thread) && thread->stall_end < since && MAX(ticks, idle) < longest) {
        timed->ticks += (int64_t)ticks - (int64_t)idle;
        timed->count++;
    }
}

/* Earlier calls count for less and less, since a program has phases. */
struct trace_adapter_cost timed_calls_report(struct timed_calls *timed)
{
    struct trace_adapter_cost cost = {0};

    if (timed->count < COUNT_MIN)
        return cost;
    cost.calls = MIN(timed->calls - timed->reported_calls, UINT32_MAX);
    cost.milliticks = MAX(1000 * timed->ticks / timed->count, 0);
    timed->reported_calls = timed->calls;
    if (timed->count > COUNT_KEPT) {
        timed->ticks = timed->ticks * COUNT_KEPT / timed->count;
        timed->count = COUNT_KEPT;
    }
    return cost;
}
