/* Records what a worker, which is any thread of a team but its master, does between teams. From the
 * start of a team's last barrier, libgomp keeps the worker "parked" until it next needs it. So that
 * barrier is ended afterwards, with the time at which the master left it.
 *
 * Ownership: a worker's state is thread-local, and is in a list until its thread exits.
 * Threads: each worker calls it for itself. At exit, the exiting thread ends the regions of those
 * that are parked. */
#pragma once

#include "adapters/openmp/teams.h"

struct team_join {
    uint64_t team, ticks;
};

/* What changes from one run of a region to the next. */
struct team_run {
    uint64_t team;           /* its id */
    struct team_join latest; /* the master's previous join */
    volatile bool is_running;
};

/* At the start of its work in a team, before any probe. `latest` is the previous join of the new
 * team's master. Returns the region in which the worker then idles, for the caller to end. */
tare_region_t worker_wake(const struct team_join *latest);

/* After it has begun the team's last barrier, unless the team is left out and `task` is 0. `run` is
 * NULL unless it outlasts the team. */
void worker_park(const struct team_position *position, tare_region_t task,
                 const struct team_run *run);
