/* Samples a command and all that it starts through perf_event, from outside the command. The
 * kernel writes records into one ring buffer for each processor.
 *
 * Ownership: perf_source_close releases the rings and the lists. It accepts a source that is all
 * zero.
 * Threads: one thread at a time. */
#pragma once

#include <poll.h>

#include "tasks.h"

/* The kernel lets an inherited event have a buffer only if it is bound to one processor. */
struct perf_source {
    ARRAY(struct perf_ring) rings;
    ARRAY(struct pollfd) polls; /* by ring; a caller may add its own */
    int64_t clock_offset;       /* of our time namespace, which perf_event ignores */
};

/* 0 if this process may sample. `with_kernel` then says whether also inside the kernel. */
int perf_source_permission(bool *with_kernel);

/* Sampling starts at the command's next exec. */
int perf_source_open(struct perf_source *source, pid_t command, uint64_t period_ns,
                     bool with_kernel);

/* Gives `tasks` what has happened before `until`, which is UINT64_MAX the last time. */
void perf_source_read(struct perf_source *source, struct tasks *tasks, uint64_t until);

void perf_source_close(struct perf_source *source);
