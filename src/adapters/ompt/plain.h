/* Most teams run a few loops, and join. For such a team a callback only appends its word, and the
 * thread's open constructs are not kept: its state says what they would be. Any other callback
 * first settles them, and the rest of that team takes the general way.
 *
 * The runtime's own code pushes ours out of the branch predictor, so a jump that is taken costs as
 * much as ten instructions. These callbacks run straight, and leave all else to tail calls. */
#pragma once

#include "adapters/ompt/stack.h"

/* From PLAIN_IN_TASK on, each includes the implicit task. */
enum plain_state {
    NOT_PLAIN,
    PLAIN_IDLE,     /* a worker between teams */
    PLAIN_LEFT_OUT, /* the master of a team that the budget leaves out */
    PLAIN_FORKED,
    PLAIN_IN_TASK,
    PLAIN_IN_LOOP,
    PLAIN_IN_BARRIER,
    PLAIN_IN_LAST_BARRIER,
    PLAIN_JOINED, /* that has ended, and only further ends follow */
};

#pragma GCC visibility push(hidden)

extern THREAD_LOCAL struct plain {
    enum plain_state state;
    tare_region_t inner; /* the open loop or barrier */
    struct team_place place;

    /* Of a master. */
    tare_region_t region;
    const void *address; /* of the fork */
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
