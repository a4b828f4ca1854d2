/* The threads of a team other than its master. libgomp keeps them from the start of the last
 * barrier until it next needs them, so that barrier is ended afterwards, at the time when the
 * master left. */
#pragma once

#include <stdint.h>

struct join {
    uint64_t team, ticks;
};

/* At the start of its part in a team. `latest` is the previous join of that team's master. */
void worker_wake(struct join latest, uint64_t now);

/* It has begun the team's last barrier. */
void worker_park(uint64_t team);
