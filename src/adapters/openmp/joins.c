#include "adapters/openmp/joins.h"

#include "timing/adapter.h"

enum {
    LONG_AGO = 1 /* in ticks; a probe raises it to the time of the thread's latest event */
};

struct listed_join (*joins)[JOINS_KEPT];
THREAD_LOCAL uint32_t logged_teams;

uint64_t team_create(tare_region_t parallel, uint32_t log)
{
    static THREAD_LOCAL struct {
        uint64_t number;
        uint32_t teams;
    } master;

    if (log)
        return take_logged_team(parallel, next_logged_team(log));
    if (!master.number)
        master.number = LOGGED_MASTERS + tare_unique_number() % LOGGED_MASTERS;
    master.teams++;
    return (uint64_t)parallel << TEAM_REGION_SHIFT | master.number << TEAM_LOG_SHIFT | master.teams;
}

/* The join is gone from the list if the worker had no part in the next JOINS_KEPT teams. Its wait
 * in that one barrier then counts as idle time. */
uint64_t team_join_time(uint64_t team)
{
    const struct listed_join *join = join_of(team);
    uint64_t listed = join->team;
    uint64_t ticks = join->ticks;

    /* The team is read again, since the master may have replaced the entry meanwhile. */
    if (listed == team && join->team == team)
        return ticks;
    return (int32_t)(listed - team) > 0 ? LONG_AGO : 0;
}
