/* Builds one timestamp of a recording. Its events come one by one, and only after the last is it
 * known what the timestamp has waited for.
 *
 * Ownership: it adds to the engine's batch, and its pointers last until that is full.
 * Threads: one at a time. */
#pragma once

#include "analysis/compensate/engine.h"
#include "analysis/compensate/findings.h"

struct timestamp_builder {
    struct timestamp *stamp; /* the last of the batch, or NULL */
    struct timestamp_batch *batch;
    struct thread_findings *findings; /* by thread of the trace */

    /* The rest is about `stamp`. */
    size_t first_action;
    double partner;            /* the time of its latest partner, or -INFINITY */
    double polled;             /* the time before it in which the thread waited by polling */
    struct time_range blocked; /* in which a stall of another rank has kept its send waiting */
    bool has_arrived;          /* at a wait group of MPI */
    bool has_started;          /* as a member of a team */
    bool has_idled;            /* it ends a worker's idle time */
    bool has_stalled;          /* a stall comes before it */
    bool is_cut_off;           /* it ends a region only because the process has ended */
};

/* The action's slack is NAN, for builder_settle to set; or INFINITY, if only the order matters; or
 * for a receive the most that still leaves its message the time to arrive. */
static inline void builder_wait(struct timestamp_builder *builder, struct wait_action action)
{
    builder->partner = greatest(builder->partner, action.partner);
    *APPEND(&builder->batch->actions) = action;
}

/* Adds actions for the edges within a process: those of OpenMP and of POSIX threads. */
struct edge_consumer builder_consumer(struct timestamp_builder *builder);

/* After the last event: sets the slacks so that the timestamp comes as long after whichever is
 * last, a partner or its thread's `previous` time, as it did after the one that was last. */
HOT void builder_settle(struct timestamp_builder *builder, double previous)
{
    builder->partner = greatest(builder->partner, previous);
    double slack = timestamp_meets(builder->stamp, previous, builder->partner);

    for (size_t i = builder->first_action; i < builder->batch->actions.count; i++) {
        struct wait_action *action = &builder->batch->actions.items[i];
        if (!comes_before_move(action) || action->slack == INFINITY)
            continue;
        if (action->partner + action->slack < builder->partner)
            continue; /* its message needs more time than that */
        action->partner = builder->partner;
        action->slack = slack;
    }
}
