/* Samples a command and all that it starts through perf_event, from outside. One thread at a time.
 */
#pragma once

#include <poll.h>

#include "tasks.h"

/* The kernel lets an inherited event have a buffer only if it is bound to one processor. */
struct perf_source {
    ARRAY(struct perf_ring) rings;
    ARRAY(struct pollfd) polls; /* by ring; a caller may add its own */
    int64_t clock_offset;       /* of our time namespace, which perf_event ignores */
};

/* Whether this process may sample: 1 with the kernel's part, 0 without, or a negative errno. */
int perf_source_permission(void);

/* Sampling starts at the command's next exec. */
int perf_source_open(struct perf_source *source, pid_t command, uint64_t period_ns,
                     bool with_kernel);

/* Gives `tasks` what has happened before `until`, which is UINT64_MAX the last time. */
void perf_source_read(struct perf_source *source, struct tasks *tasks, uint64_t until);

void perf_source_close(struct perf_source *source);
