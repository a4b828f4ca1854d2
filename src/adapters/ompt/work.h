/* The callbacks for worksharing, for waits and for locks. fast_path.c calls the first two for what
 * it cannot do itself.
 *
 * Ownership: it allocates only through stack.h.
 * Threads: a callback uses only its own thread's state. */
#pragma once

#include "adapters/ompt/stack.h"

#pragma GCC visibility push(hidden)

/* `caller` is the place in the runtime that has made the callback. */
void on_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *task,
             const void *address, const void *caller);
void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, const ompt_data_t *parallel,
             ompt_data_t *task, const void *address);

void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
               const void *address);
void on_lock_wanted(ompt_mutex_t kind, unsigned hint, unsigned implementation, ompt_wait_id_t lock,
                    const void *address);
void on_lock_taken(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address);

#pragma GCC visibility pop

enum {
    WORK_SCOPE = ompt_work_taskloop + 1 /* of OpenMP 5.1, which older headers lack */
};

/* Later versions add a type for each schedule of a loop. */
HOT bool is_loop(ompt_work_t type)
{
    return type == ompt_work_loop || (unsigned)type > WORK_SCOPE;
}

HOT enum construct construct_of_wait(ompt_sync_region_t kind)
{
    if (kind == ompt_sync_region_taskwait)
        return TASKWAIT;
    if (kind == ompt_sync_region_taskgroup)
        return TASKGROUP;
    return BARRIER;
}

/* The runtime reports most barriers of GCC's code as its own implementation's, but never a team's
 * last. */
HOT bool may_be_last_barrier(ompt_sync_region_t kind)
{
    return kind != ompt_sync_region_barrier_explicit &&
           kind != ompt_sync_region_barrier_implementation;
}
