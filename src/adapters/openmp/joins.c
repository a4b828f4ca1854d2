#include "adapters/openmp/joins.h"

#include "timing/adapter.h"

enum {
    LONG_AGO = 1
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
    return (uint64_t)parallel << TEAM_REGION_SHIFT | master.number << TEAM_LOG_SHIFT |
           ++master.teams;
}

/* For a member that has sat out a whole list of teams, that one wait counts as idle. */
uint64_t team_join_time(uint64_t team)
{
    const struct listed_join *join = join_of(team);
    uint64_t logged = join->team, ticks = join->ticks;

    if (logged == team && join->team == team)
        return ticks;
    return (int32_t)(logged - team) > 0 ? LONG_AGO : 0;
}
