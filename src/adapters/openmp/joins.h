/* When each team's last barrier ended, for the members that the runtime tells only later, and that
 * cannot leave this to the trace's reader.
 *
 * A team's id holds its parallel region's handle and its place in its master's log, so a member
 * learns all that it needs from the one word that the runtime passes on. */
#pragma once

#include <stdatomic.h>

#include "format/teams.h"
#include "tare.h"

enum {
    TEAM_REGION_SHIFT = 45,
    LOGGED_MASTERS = 1 << 12, /* a lower number is that of a log in the trace */
    JOIN_LISTS = 256,
    JOINS_KEPT = 1024, /* of each master */
};

#pragma GCC visibility push(hidden)

extern struct listed_join {
    _Atomic uint64_t team, ticks;
} (*joins)[JOINS_KEPT];

/* Those that this thread has forked. */
extern THREAD_LOCAL uint32_t logged_teams;

#pragma GCC visibility pop

/* `log` is the number of the stream that lists the team, or 0. */
uint64_t team_create(tare_region_t parallel, uint32_t log);

/* 0 if the master has yet to say. */
uint64_t team_join_time(uint64_t team);

static inline tare_region_t team_region(uint64_t team)
{
    return team >> TEAM_REGION_SHIFT;
}

/* For the trace, where it then differs from the last by one. */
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
    return &joins[(2 * (team >> TEAM_LOG_SHIFT) + team_is_logged(team)) % JOIN_LISTS]
                 [team % JOINS_KEPT];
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
