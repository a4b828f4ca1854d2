/* Each of these times one call of the callback that it is named after; see timing/timed_calls.h. */
#pragma once

#include "adapters/ompt/plain.h"
#include "adapters/ompt/tasks.h"
#include "adapters/ompt/work.h"

#pragma GCC visibility push(hidden)

__typeof__(plain_parallel_begin) time_parallel_begin;
__typeof__(plain_parallel_end) time_parallel_end;
__typeof__(plain_implicit_task) time_implicit_task;
__typeof__(plain_work) time_work;
__typeof__(plain_wait) time_wait;
__typeof__(on_task_create) time_task_create;
__typeof__(on_task_schedule) time_task_schedule;

#pragma GCC visibility pop
