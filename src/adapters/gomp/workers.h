/* The threads of a team other than its master. libgomp keeps them from the start of the last
 * barrier until it next needs them, so that barrier is ended afterwards, at the time when the
 * master left. */
#pragma once

#include "adapters/openmp/teams.h"

struct join {
    uint64_t team, ticks;
};

/* What changes from one run of a region to the next. */
struct progress {
    uint64_t team;
    struct join latest;
    volatile bool is_running;
};

/* At the start of its part in a team, before any probe. `latest` is the previous join of the new
 * team's master. Returns the region in which the worker then idles, for the caller to end. */
tare_region_t worker_wake(const struct join *latest);

/* It has begun the team's last barrier, unless the team is left out and `task` is 0. `progress` is
 * NULL unless it outlasts the team. */
void worker_park(const struct team_place *place, tare_region_t task,
                 const struct progress *progress);
