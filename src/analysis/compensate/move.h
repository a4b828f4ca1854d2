/* Moves the events of a recording: reads them, makes timestamps of them with their costs and their
 * waits, and runs the engine on those.
 *
 * A sampler of counters has no costs and no waits. It moves along with another process, its leader,
 * and the engine sees the two as one. Any other process is its own leader.
 *
 * Ownership: the caller owns what it sets in struct moved_trace; moved_trace_free releases the
 * rest.
 * Threads: one in each partition. */
#pragma once

#include "analysis/clocks/clocks.h"
#include "analysis/code/samples.h"
#include "analysis/compensate/engine.h"
#include "analysis/compensate/findings.h"
#include "analysis/compensate/mpi_effects.h"
#include "analysis/compensate/steps.h"

struct moved_trace {
    /* From the caller. */
    struct trace *trace;
    const struct clocks *clocks;
    const struct code_samples *samples;
    bool lower;          /* see --lower in tare-compensate(1) */
    struct store *steps; /* gets the new times, as steps.h describes; may be NULL */

    /* From move_recording. */
    uint32_t *leaders; /* by process */
    struct moved_thread *threads;
    findings_list findings; /* by process, from the partition's first */
};

/* Every partition calls it, and moves the processes whose leader it has. A failure is logged. */
int move_recording(struct moved_trace *moved, const struct mpi_effects *effects,
                   struct compensation_outcome *outcome);

/* The new time of the end of a process that this partition has moved. */
double moved_end_of(const struct moved_trace *moved, uint32_t process);
void moved_trace_free(struct moved_trace *moved);
