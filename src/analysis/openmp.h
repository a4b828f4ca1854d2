/* Where the threads of each parallel region spent their time. */
#pragma once

#include "analysis/pass.h"

/* Of a parallel region, or of the stretches that end at a barrier. Times other than `elapsed` are
 * summed over the team. */
struct team_profile {
    double calls;
    bool is_estimate; /* for a parallel region, that leaves `calls` and `elapsed` exact */
    bool misses_time; /* as in struct trace_scale */
    uint32_t threads; /* the largest team */
    double elapsed, work, barrier_wait, other_wait, runtime;
    double slowest;   /* the work of the busiest thread between barriers */
    double imbalance; /* by how much that was above the team's mean */
};

/* Fills one for each of the trace's names. */
int openmp_read(struct team_profile *profiles, struct trace *trace);
