/* The callbacks for threads, and the general code for teams and their barriers.
 *
 * Ownership: it allocates only through stack.h. A team's id is in the runtime's word for its
 * parallel region.
 * Threads: a callback uses only its own thread's state. */
#pragma once

#include "adapters/ompt/stack.h"

#pragma GCC visibility push(hidden)

void on_thread_begin(ompt_thread_t type, ompt_data_t *thread);
void on_thread_end(ompt_data_t *thread);

/* fast_path.c calls these for what it cannot do itself. */
void on_parallel_begin(ompt_data_t *parallel, int flags, const void *address);
void on_parallel_end(void);
void on_implicit_task(ompt_scope_endpoint_t endpoint, const ompt_data_t *parallel, unsigned size,
                      unsigned index, int flags);
void begin_barrier(bool may_be_last, const void *address);
void end_barrier(bool is_join);

#pragma GCC visibility pop
