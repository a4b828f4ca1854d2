/* An adapter costs more than the probes in it: it looks up places, asks the runtime, and misses the
 * cache, all by how the program uses it. So it times a few of its own calls, at random.
 *
 *     uint64_t timed = timed_begin(ADAPTER_GOMP);
 *     ... our own code, and none of the program's or the runtime's ...
 *     timed_end(ADAPTER_GOMP, timed);
 *
 * libtare must be ours. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"
#include "base/hot.h"
#include "format/format.h"
#include "timing/overlap.h"

/* Of one thread in one adapter. */
struct timed_calls {
    uint64_t calls, told_calls;
    uint32_t interval; /* until the next that is timed */
    uint32_t count;
    int64_t ticks; /* of those `count` */
};

/* Each adapter has its own, in adapters/libtare.c. */
extern __attribute__((visibility("hidden"))) THREAD_LOCAL int32_t until_timed_call;

/* Returns whether this call can be timed, and sets the number until the next. */
bool tare_timed_begin(enum trace_adapter adapter, int32_t *until_next);
void tare_timed_end(enum trace_adapter adapter, uint64_t since, uint64_t ticks);

/* For the thread's next TRACE_COST. */
struct trace_adapter_cost timed_calls_tell(struct timed_calls *timed);

/* Where threads wait for each other, a call costs its whole latency, and the fences show that. A
 * function's hooks run beside the program's own instructions, and cost only their share. */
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

/* For a function whose tail calls leave no place for timed_end. Once is_due_to_be_timed, it jumps
 * to one that makes the `call` of it again. */
#define TIME_CALL_AGAIN(adapter, call)                                                             \
    do {                                                                                           \
        uint64_t timed_ = timed_begin_now(adapter);                                                \
        until_timed_call++;                                                                        \
        call;                                                                                      \
        timed_end(adapter, timed_);                                                                \
    } while (0)
