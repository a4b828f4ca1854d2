/* Gives teams their ids, and keeps the time at which each one joined, which is when its last
 * barrier ended. The runtime tells a worker of that only when it next needs the worker. One that
 * cannot leave the time to the trace's reader, as format/teams.h describes, finds it here.
 *
 * A team's id is one word, so that the runtime can pass it on. From the top, it holds the parallel
 * region, a number for the master, and the count of that master's teams.
 *
 * Ownership: constructs_start maps the table, which is never released.
 * Threads: a master writes its joins, and any thread reads them, with no lock. */
#pragma once

#include <stdatomic.h>

#include "format/teams.h"
#include "tare.h"

enum {
    TEAM_REGION_SHIFT = 45,
    LOGGED_MASTERS = 1 << 12, /* a master with a lower number has the log of that number */
    JOIN_LISTS = 256,
    JOINS_KEPT = 1024, /* of each master */
};

#pragma GCC visibility push(hidden)

struct listed_join {
    _Atomic uint64_t team, ticks;
};

/* JOIN_LISTS lists, of which a master's number chooses one. */
extern struct listed_join (*joins)[JOINS_KEPT];

/* How many teams this thread has forked and put in its log. */
extern THREAD_LOCAL uint32_t logged_teams;

#pragma GCC visibility pop

/* A new team's id. `log` is the number of the stream that lists the team, or 0. */
uint64_t team_create(tare_region_t parallel, uint32_t log);

/* In ticks, or 0 if the team has yet to join. */
uint64_t team_join_time(uint64_t team);

static inline tare_region_t team_region(uint64_t team)
{
    return team >> TEAM_REGION_SHIFT;
}

/* The id without its region. The trace has this, which differs by one from the master's last. */
static inline uint64_t team_number(uint64_t team)
{
    return team & ((UINT64_C(1) << TEAM_REGION_SHIFT) - 1);
}

static inline bool team_is_logged(uint64_t team)
{
    return team_number(team) >> TEAM_LOG_SHIFT < LOGGED_MASTERS;
}

/* The number that team_create would give. */
HOT uint64_t next_logged_team(uint32_t log)
{
    return (uint64_t)log << TEAM_LOG_SHIFT | (uint32_t)(logged_teams + 1);
}

/* Gives out that number, and returns the team's id. */
HOT uint64_t take_logged_team(tare_region_t parallel, uint64_t number)
{
    logged_teams = number;
    return (uint64_t)parallel << TEAM_REGION_SHIFT | number;
}

HOT struct listed_join *join_of(uint64_t team)
{
    uint64_t list = 2 * (team >> TEAM_LOG_SHIFT);

    /* A thread's logged teams and its others are counted separately. */
    if (team_is_logged(team))
        list++;
    return &joins[list % JOIN_LISTS][team % JOINS_KEPT];
}

HOT void team_joined(struct openmp_member master, uint64_t ticks)
{
    struct listed_join *join = join_of(master.team);

    /* Nobody asks about a team of one, and many of them would push an earlier team out. */
    if (RARELY(master.size == 1))
        return;
    /* Release, twice: whoever sees these ticks sees that the earlier team is gone, and whoever sees
     * this team sees its ticks. */
    atomic_store_explicit(&join->team, 0, memory_order_relaxed);
    atomic_store_explicit(&join->ticks, ticks, memory_order_release);
    atomic_store_explicit(&join->team, master.team, memory_order_release);
}
