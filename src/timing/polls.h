/* Calls that found nothing to do, as records of runs. The begin of a call that may be one is held
 * back until its thread records something else, or it ends. */
#pragma once

#include <stdbool.h>

#include "format/format.h"

struct polls {
    bool is_held;  /* the top frame's begin */
    uint32_t name; /* that it has in the trace */

    /* The runs that can still grow, which are the last records of the stream. */
    struct trace_run *runs[32];
    uint32_t count;
    uint64_t start, between; /* `between` is the program's own time among them */

    /* After the latest poll. If they are the same now, nothing has come in between. */
    const uint32_t *cursor;
    const struct frame *top;
    uint64_t ends, end;

    uint64_t microsecond; /* in ticks */
};

struct thread;

/* Inside a probe, before it records anything. */
void polls_release(struct thread *thread);
