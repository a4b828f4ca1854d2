/* A moment of a recording while it is being made, and what it waits for. */
#pragma once

#include "analysis/compensate/engine.h"
#include "analysis/compensate/findings.h"

struct making {
    struct moment *moment; /* the last of the batch, or NULL */
    struct batch *batch;
    struct thread_findings *threads; /* by the trace's threads */
    size_t first_tie;
    double partner;            /* the latest */
    double polled;             /* in a run that has waited */
    struct time_range blocked; /* by a stall of another rank */
    bool has_arrived, has_started, has_idled, has_stalled, is_cut_off;
};

/* Until the moment is complete, a tie's slack is that of a message that may have been under way. */
static inline void making_wait(struct making *making, struct tie tie)
{
    making->partner = greatest(making->partner, tie.partner);
    *APPEND(&making->batch->ties) = tie;
}

/* For the edges within a process: those of OpenMP and of POSIX threads. */
struct edge_consumer making_consumer(struct making *making);

/* The moment comes as long after its last partner as it did. */
HOT void making_settle(struct making *making, double previous)
{
    double slack = moment_meets(making->moment, previous,
                                making->partner = greatest(making->partner, previous));

    for (size_t i = making->first_tie; i < making->batch->ties.count; i++) {
        struct tie *tie = &making->batch->ties.items[i];
        if (tie->kind >= TIE_ARRIVES || tie->slack == INFINITY ||
            tie->partner + tie->slack < making->partner)
            continue;
        tie->partner = making->partner;
        tie->slack = slack;
    }
}
