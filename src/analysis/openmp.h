/* Sums where the threads of each OpenMP parallel region spent their time: in work, in waits or in
 * the runtime. It also sums the work before each barrier, and how uneven that was.
 *
 * Ownership: the caller allocates the profiles, zeroed, and frees them. Nothing else is kept.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/pass.h"

enum team_figure {
    TEAM_CALLS,
    TEAM_ELAPSED,
    TEAM_WORK, /* this and the rest are summed over the team, and NAN if they are not known */
    TEAM_BARRIER_WAIT,
    TEAM_OTHER_WAIT,
    TEAM_RUNTIME,
    TEAM_SLOWEST,   /* the work of the busiest thread between barriers */
    TEAM_IMBALANCE, /* by how much that was above the team's mean */
    TEAM_FIGURES
};

/* Of a parallel region, or of the stretches that end at a barrier. */
struct team_profile {
    long double figures[TEAM_FIGURES];
    bool is_estimate; /* for a parallel region, that leaves its calls and elapsed time exact */
    uint32_t threads; /* the largest team */
};

/* `profiles` has one for each of the trace's names. Every partition calls it, and the root gets the
 * sums of all. */
int openmp_read(struct team_profile *profiles, struct trace *trace);
