/* Opens the kernel's perf events, and tells users why one does not open.
 *
 * Ownership: the caller closes the descriptor.
 * Threads: any thread may call it, also from a signal handler. It may change errno. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

struct perf_request {
    struct perf_event_attr attributes;
    int cpu; /* -1 for any */
};

/* `task` is 0 for the calling thread, and `leader` -1 for a new group. Returns a descriptor. */
int perf_open(struct perf_request request, pid_t task, int leader);

/* One line with the cause and the remedy. */
void perf_log_failure(const char *name, struct perf_request request, int error);
