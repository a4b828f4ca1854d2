/* A poll is a call that finds nothing to do, as an MPI_Test that fails. A program may make millions
 * in a row, so they are counted in one record, a TRACE_RUN, for each name.
 *
 * Whether a call is a poll is known only at its end. So its begin is deferred: it is written when
 * the thread records something else inside the call, and otherwise the call joins the run.
 *
 * Ownership: it is part of its thread. The runs lie in the stream's current chunk.
 * Threads: the thread itself, inside a probe, also in a signal handler. */
#pragma once

#include <stdbool.h>

#include "format/format.h"

struct polls {
    bool is_deferred; /* the top frame's begin is not in the trace yet */
    uint32_t name;    /* that it will have there */

    /* The runs that can still grow, which are the last records of the stream. */
    struct trace_run *runs[32];
    uint32_t count;
    uint64_t start, between; /* `between` is the program's own time among them */

    /* The thread's state after the latest poll, and that poll's `end`. While the state is the same,
     * nothing has come in between. */
    const uint32_t *cursor;
    const struct frame *top;
    uint64_t ends, end;

    uint64_t microsecond; /* in ticks */
};

struct thread;

/* Writes the deferred begin. A probe calls it before it records anything else. */
void polls_record_begin(struct thread *thread);
