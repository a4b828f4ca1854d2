/* Measures what an adapter costs, which is more than its probes: it looks up places, asks the
 * runtime, and misses the cache. How much depends on the program, so the adapter times a few of its
 * own calls, at random:
 *
 *     uint64_t timed = timed_begin(ADAPTER_GOMP);
 *     ... our own code, and none of the program's or the runtime's ...
 *     timed_end(ADAPTER_GOMP, timed);
 *
 * The adapter must have checked libtare_is_ours first.
 *
 * Ownership: the sums are part of the thread, and it allocates nothing.
 * Threads: each times its own calls, also in a signal handler. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"
#include "base/hot.h"
#include "format/format.h"
#include "timing/overlap.h"

/* Of one thread in one adapter. */
struct timed_calls {
    uint64_t calls, reported_calls; /* timed or not */
    uint32_t interval;              /* calls until the next that is timed */
    uint32_t count;                 /* of timed calls */
    int64_t ticks;                  /* that those have taken */
};

/* Each adapter has its own, in adapters/libtare.c. */
extern __attribute__((visibility("hidden"))) THREAD_LOCAL int32_t until_timed_call;

/* Returns whether this call can be timed, and sets the number until the next. */
bool tare_timed_begin(enum trace_adapter adapter, int32_t *until_next);
void tare_timed_end(enum trace_adapter adapter, uint64_t since, uint64_t ticks);

/* For the thread's next TRACE_COST. */
struct trace_adapter_cost timed_calls_report(struct timed_calls *timed);

/* Where threads wait for each other, a call costs its whole latency, which the fences measure. The
 * hooks of functions overlap with the program's own instructions, so they get no fences. */
HOT uint64_t timed_clock(enum trace_adapter adapter)
{
    if (adapter != ADAPTER_FUNCTIONS)
        overlap_fence();
    uint64_t ticks = clock_counter();
    if (adapter != ADAPTER_FUNCTIONS)
        overlap_fence();
    return ticks;
}

HOT bool is_due_to_be_timed(void)
{
    return RARELY(--until_timed_call < 0);
}

/* After is_due_to_be_timed. */
HOT uint64_t timed_begin_now(enum trace_adapter adapter)
{
    return tare_timed_begin(adapter, &until_timed_call) ? timed_clock(adapter) : 0;
}

HOT uint64_t timed_begin(enum trace_adapter adapter)
{
    return is_due_to_be_timed() ? timed_begin_now(adapter) : 0;
}

HOT void timed_end(enum trace_adapter adapter, uint64_t since)
{
    if (RARELY(since))
        tare_timed_end(adapter, since, timed_clock(adapter) - since);
}

#define TIMED(adapter, statement)                                                                  \
    do {                                                                                           \
        uint64_t timed_ = timed_begin(adapter);                                                    \
        statement;                                                                                 \
        timed_end(adapter, timed_);                                                                \
    } while (0)

/* For a function that ends in tail calls, and so has no place for timed_end. When
 * is_due_to_be_timed, it calls a helper that consists of this macro, and `call` is the function
 * itself once more. */
#define TIME_CALL_AGAIN(adapter, call)                                                             \
    do {                                                                                           \
        uint64_t timed_ = timed_begin_now(adapter);                                                \
        until_timed_call++;                                                                        \
        call;                                                                                      \
        timed_end(adapter, timed_);                                                                \
    } while (0)
