/* Each of these functions times one call of the callback that it is named after; see
 * timing/timed_calls.h. They are in a file of their own, so that the callbacks need no frame for
 * them.
 *
 * Ownership: it allocates nothing.
 * Threads: as for the callbacks. */
#pragma once

#include "adapters/ompt/fast_path.h"
#include "adapters/ompt/tasks.h"
#include "adapters/ompt/work.h"

#pragma GCC visibility push(hidden)

__typeof__(fast_parallel_begin) time_parallel_begin;
__typeof__(fast_parallel_end) time_parallel_end;
__typeof__(fast_implicit_task) time_implicit_task;
__typeof__(fast_work) time_work;
__typeof__(fast_wait) time_wait;
__typeof__(on_task_create) time_task_create;
__typeof__(on_task_schedule) time_task_schedule;

#pragma GCC visibility pop
