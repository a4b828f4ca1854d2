/* Where each thread was allowed to run, how long it was off the processor, and whether threads were
 * short of processors. It comes from the properties that each thread leaves in its file.
 *
 * Ownership: the caller frees what is from malloc. A `binding` points into the trace.
 * Threads: any; it only reads the trace's descriptions. */
#pragma once

#include "analysis/pass.h"

/* In ns, from the thread's first probe to its end; NAN or NULL where it is not known. */
struct thread_placement {
    double life, ran;
    double ready;        /* to run, but waiting for a processor */
    const char *binding; /* as in "0-3,8" */
};

/* Whether it has run for at most 5% of its life, as helpers do. True if that is not known. */
static inline bool has_hardly_run(const struct thread_placement *placement)
{
    return !(placement->ran > 0.05 * placement->life);
}

/* Fills one for each of the process's threads. */
void placements_read(const struct trace *trace, const struct trace_process *process,
                     struct thread_placement *placements);

/* The same for all threads of the trace, from malloc. */
struct thread_placement *placements_of_trace(const struct trace *trace);

/* One line on why threads have waited much for a processor, from malloc; NULL if none has. */
char *oversubscription_text(const struct trace *trace);
