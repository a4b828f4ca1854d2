#include "adapters/openmp/joins.h"

#include <stdatomic.h>

#include "base/hot.h"
#include "timing/adapter.h"

enum {
    LOGS = 256,
    LOG_SIZE = 1024,
    LONG_AGO = 1
};

/* Pages that are never touched cost nothing. */
static struct logged_join {
    _Atomic uint64_t team, ticks;
} logs[LOGS][LOG_SIZE];

static struct logged_join *join_of(uint64_t team)
{
    return &logs[(2 * (team >> TEAM_LOG_SHIFT) + team_is_logged(team)) % LOGS][team % LOG_SIZE];
}

uint64_t team_create(tare_region_t parallel, uint32_t log)
{
    static THREAD_LOCAL struct {
        uint64_t number;
        uint32_t teams, logged_teams;
    } master;
    uint64_t region = (uint64_t)parallel << TEAM_REGION_SHIFT;

    if (log)
        return region | (uint64_t)log << TEAM_LOG_SHIFT | ++master.logged_teams;
    if (!master.number)
        master.number = LOGGED_MASTERS + tare_unique_number() % LOGGED_MASTERS;
    return region | master.number << TEAM_LOG_SHIFT | ++master.teams;
}

void team_joined(struct openmp_member master, uint64_t ticks)
{
    struct logged_join *join = join_of(master.team);

    /* Nobody asks about a team of one, and many of them would push an earlier team out. */
    if (master.size == 1)
        return;
    /* Release, twice: whoever sees these ticks sees that the earlier team is gone, and whoever sees
     * this team sees its ticks. */
    atomic_store_explicit(&join->team, 0, memory_order_relaxed);
    atomic_store_explicit(&join->ticks, ticks, memory_order_release);
    atomic_store_explicit(&join->team, master.team, memory_order_release);
}

/* For a member that has sat out a whole log of teams, that one wait counts as idle. */
uint64_t team_join_time(uint64_t team)
{
    const struct logged_join *join = join_of(team);
    uint64_t logged = join->team, ticks = join->ticks;

    if (logged == team && join->team == team)
        return ticks;
    return (int32_t)(logged - team) > 0 ? LONG_AGO : 0;
}
