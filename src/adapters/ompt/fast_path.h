/* The callbacks that libomp makes most. Most teams run a few loops and barriers, and join. For such
 * a team a callback only appends one word to the trace, and keeps no stack of open constructs: the
 * thread's fast_state says what would be on it. Any other callback first pushes those constructs,
 * and the rest of that team goes through the general code of teams.h and work.h.
 *
 * The runtime's own code pushes ours out of the branch predictor, so a jump that is taken costs as
 * much as ten instructions. So these callbacks run straight, and leave all else to tail calls.
 *
 * Ownership: it allocates only through stack.h.
 * Threads: each thread has a state of its own, which only its callbacks use. */
#pragma once

#include "adapters/ompt/stack.h"

/* From FAST_IN_TASK on, each includes the implicit task. */
enum fast_state {
    NOT_FAST,      /* the stack has all open constructs */
    FAST_IDLE,     /* a worker between teams */
    FAST_LEFT_OUT, /* the master of a team that the budget leaves out */
    FAST_FORKED,   /* a master before its implicit task */
    FAST_IN_TASK,
    FAST_IN_LOOP,
    FAST_IN_BARRIER,
    FAST_IN_LAST_BARRIER,
    FAST_JOINED, /* the last barrier has ended, and only further ends follow */
};

#pragma GCC visibility push(hidden)

extern THREAD_LOCAL struct fast_thread {
    enum fast_state state;
    tare_region_t inner; /* the open loop or barrier */
    struct team_position position;

    /* Of a master. */
    tare_region_t region; /* the parallel region */
    const void *address;  /* of the fork */
} fast;

void fast_path_push_constructs(void);

void fast_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                         unsigned threads, int flags, const void *address);
void fast_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *address);
void fast_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                        unsigned size, unsigned index, int flags);
void fast_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
               ompt_data_t *task, uint64_t count, const void *address);
void fast_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
               ompt_data_t *task, const void *address);

#pragma GCC visibility pop

/* Comes before any use of the stack. */
HOT void leave_fast_path(void)
{
    if (RARELY(fast.state))
        fast_path_push_constructs();
}
