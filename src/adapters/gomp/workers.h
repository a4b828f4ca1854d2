/* The threads of a team other than its master. libgomp keeps them from the start of the last
 * barrier until it next needs them, so that barrier is ended afterwards, at the time when the
 * master left. */
#pragma once

#include <stdbool.h>

#include "tare.h"

struct join {
    uint64_t team, ticks;
};

/* At the start of its part in a team, before any probe. False if this is its first team. */
bool worker_unpark(void);

/* `latest` is the previous join of the new team's master. Returns the region in which the worker
 * then idles, for the caller to end. */
tare_region_t worker_wake(bool was_parked, struct join latest, uint64_t now);

/* It has begun the team's last barrier. */
void worker_park(uint64_t team);
