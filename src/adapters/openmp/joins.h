/* When each team's last barrier ended, for the members that the runtime tells only later, and that
 * cannot leave this to the trace's reader.
 *
 * A team's id holds its parallel region's handle and its place in its master's log, so a member
 * learns all that it needs from the one word that the runtime passes on. */
#pragma once

#include "format/teams.h"
#include "tare.h"

enum {
    TEAM_REGION_SHIFT = 45,
    LOGGED_MASTERS = 1 << 12, /* a lower number is that of a log in the trace */
};

/* `log` is the number of the stream that lists the team, or 0. */
uint64_t team_create(tare_region_t parallel, uint32_t log);
void team_joined(struct openmp_member master, uint64_t ticks);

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
