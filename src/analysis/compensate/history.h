/* The shifts that a lane has had at its latest moments that another may have waited for. */
#pragma once

#include <sys/param.h>

#include "analysis/compensate/lane.h"
#include "analysis/memory.h"

enum {
    HISTORY_LENGTH = 32
};

/* All zero at first. */
struct history {
    uint64_t count;
    struct past_shift {
        double measured, shift;
    } * kept;
};

static inline void history_add(struct history *history, const struct lane *lane)
{
    if (!history->kept)
        history->kept = NEW(struct past_shift, HISTORY_LENGTH);
    history->kept[history->count++ % HISTORY_LENGTH] =
        (struct past_shift){lane->measured, lane->measured - lane->moved};
}

/* Where that time of the lane has moved to. Before all that is kept, the oldest shift serves. */
static inline double history_moved(const struct history *history, const struct lane *lane,
                                   double measured)
{
    struct past_shift past = {lane->measured, lane->measured - lane->moved};

    for (uint64_t back = 1; past.measured > measured && back <= MIN(history->count, HISTORY_LENGTH);
         back++)
        past = history->kept[(history->count - back) % HISTORY_LENGTH];
    return lane->measured > -INFINITY ? measured - past.shift : -INFINITY;
}
