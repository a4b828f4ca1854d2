/* Most teams run a loop or two, and join. For such a team a callback only appends its word, and the
 * thread's open constructs are not kept: its state says what they would be. Any other callback
 * first settles them, and the rest of that team takes the general way. */
#pragma once

#include "adapters/ompt/stack.h"

/* Each includes the constructs of those before it, up to PLAIN_IN_TASK. */
enum plain_state {
    NOT_PLAIN,
    PLAIN_FORKED,
    PLAIN_IN_TASK,
    PLAIN_IN_LOOP,
    PLAIN_IN_BARRIER,
    PLAIN_JOINED, /* the barrier has ended, and only further ends follow */
};

#pragma GCC visibility push(hidden)

extern THREAD_LOCAL struct plain {
    enum plain_state state;
    unsigned size, index;
    tare_region_t region, task, barrier, loop;
    uint64_t team;            /* of the master; 0 if it is left out */
    const uint64_t *followed; /* of a worker */
    const void *address;      /* of the master's fork */
} plain;

void plain_settle(void);

void plain_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                          unsigned threads, int flags, const void *address);
void plain_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *address);
void plain_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                         unsigned size, unsigned index, int flags);
void plain_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                ompt_data_t *task, uint64_t count, const void *address);
void plain_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                ompt_data_t *task, const void *address);

#pragma GCC visibility pop

HOT void settle(void)
{
    if (RARELY(plain.state))
        plain_settle();
}
