/* The edges of OpenMP: one for the start of each member of a team, and one for each wait. They lie
 * within one process, and come in the order of time, each at the event that ends it.
 *
 * Ownership: the caller owns the struct and all that it sets in it. teams_free releases the rest.
 * Threads: any, but one at a time for each struct. */
#pragma once

#include "analysis/edges/edge.h"
#include "analysis/lists.h"
#include "analysis/pool.h"
#include "analysis/weights.h"

#define TEAMS_READ_TYPES                                                                           \
    (REGION_TYPES | TEAM_TYPES | TRACE_TYPE(TRACE_STALL) | TRACE_TYPE(OPENMP_WEIGHT) |             \
     TRACE_TYPE(OPENMP_OMISSION))

enum team_role {
    ROLE_WORK,
    ROLE_FORK,
    ROLE_TASK, /* an implicit one */
    ROLE_BARRIER,
    ROLE_WAIT /* for anything but a barrier */
};

static inline bool is_waiting_role(enum team_role role)
{
    return role == ROLE_BARRIER || role == ROLE_WAIT;
}

/* By name, from malloc. */
enum team_role *team_roles(const struct trace *trace);

/* Of one process. The caller sets the first four, and the rest to zero. */
struct teams {
    const struct trace *trace;
    uint32_t process;
    const enum team_role *roles;
    const struct edge_consumer *consumer;

    ARRAY(struct teams_thread) threads;
    struct teams_thread *arriving; /* at a barrier, unless more comes at this time */
    struct lists syncs;            /* team, ordinal -> struct team_sync, in the pool */
    struct pool pool;
    uint64_t wait_groups;           /* that it has named */
    ARRAY(struct point) last_taken; /* by name: the latest end of a wait for that lock */
    struct point last_task;         /* the latest end of a task's run */
};

/* Give it at least the events of TEAMS_READ_TYPES, in time order. */
void teams_add(struct teams *teams, const struct trace_event *event);

/* Tells that the latest event's thread has no more at that time, so that its arrival at a barrier
 * is given at once. Otherwise the next teams_add gives it. */
void teams_settle(struct teams *teams);

/* The weight of the time since the thread's latest event. */
struct weight teams_weight(const struct teams *teams, uint32_t thread);

void teams_free(struct teams *teams);
