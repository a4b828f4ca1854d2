/* Takes the samples of libtare-timers, which runs inside the command and writes them into shared
 * memory. It is used where perf_event is not allowed.
 *
 * Ownership: timer_source_close releases the shared memory.
 * Threads: one thread at a time. The command's processes write meanwhile. */
#pragma once

#include "adapters/timers/slots.h"
#include "tasks.h"

struct timer_source {
    int fd;
    struct timer_slots *shared;
};

/* Sets the variable through which the command finds it. */
int timer_source_open(struct timer_source *source, uint64_t period_ns);
void timer_source_read(struct timer_source *source, struct tasks *tasks);
void timer_source_close(struct timer_source *source);
