#include "adapters/ompt/timed.h"

void time_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                         unsigned threads, int flags, const void *address)
{
    TIME_CALL_AGAIN(ADAPTER_OMPT,
                    fast_parallel_begin(task, frame, parallel, threads, flags, address));
}

void time_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *address)
{
    TIME_CALL_AGAIN(ADAPTER_OMPT, fast_parallel_end(parallel, task, flags, address));
}

void time_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                        unsigned size, unsigned index, int flags)
{
    TIME_CALL_AGAIN(ADAPTER_OMPT, fast_implicit_task(endpoint, parallel, task, size, index, flags));
}

void time_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
               ompt_data_t *task, uint64_t count, const void *address)
{
    TIME_CALL_AGAIN(ADAPTER_OMPT, fast_work(type, endpoint, parallel, task, count, address));
}

void time_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
               ompt_data_t *task, const void *address)
{
    TIME_CALL_AGAIN(ADAPTER_OMPT, fast_wait(kind, endpoint, parallel, task, address));
}

void time_task_create(ompt_data_t *creator, const ompt_frame_t *frame, ompt_data_t *task, int flags,
                      int has_dependences, const void *address)
{
    TIME_CALL_AGAIN(ADAPTER_OMPT,
                    on_task_create(creator, frame, task, flags, has_dependences, address));
}

void time_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    TIME_CALL_AGAIN(ADAPTER_OMPT, on_task_schedule(prior, status, next));
}
