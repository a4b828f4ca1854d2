/* The callbacks for threads, teams and their barriers. */
#pragma once

#include "adapters/ompt/stack.h"

#pragma GCC visibility push(hidden)

void on_thread_begin(ompt_thread_t type, ompt_data_t *thread);
void on_thread_end(ompt_data_t *thread);
void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                       unsigned threads, int flags, const void *address);
void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *address);
void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                      unsigned size, unsigned index, int flags);

void begin_barrier(const void *address);
void end_barrier(bool is_join);

#pragma GCC visibility pop
