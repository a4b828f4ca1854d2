/* What a master passes to the members of its team, and where in memory that is put. The place
 * matters: each cache line that the master writes costs every worker a miss.
 *
 * Ownership: it allocates nothing. A team is in `reused` or on its master's stack, from place_team
 * to release_team.
 * Threads: the master writes a team before the fork, and its members only read it. */
#pragma once

#include "adapters/gomp/call.h"
#include "adapters/gomp/workers.h"
#include "base/array.h"
#include "base/prefetch.h"

enum {
    PREFETCH_RANGE = 512 /* how far around a line the processor may fetch others */
};

/* It fills one cache line. */
struct __attribute__((aligned(CACHE_LINE))) gomp_team {
    machine_word reductions; /* libgomp looks for them at the start of a body's data */
    machine_word body, data;
    struct omp_runtime *runtime;
    struct team_run *run;
    tare_region_t region;
    /* This lies between `region` and `work`, or the compiler would compare those in one load, which
     * has to wait for two stores. */
    int level;
    tare_region_t work; /* of a combined construct */
    bool may_be_cancelled;
};

/* On the master's stack, from the fork to the join. */
struct fork_frame {
    struct membership outer;
    struct gomp_team team;
    struct team_run run;
};

#pragma GCC visibility push(hidden)

/* A miss on the team delays a worker by its whole latency, since the team says where the body's
 * data is. So the first master keeps its outermost teams here, by region, and writes one only when
 * it changes. Any other team is on its master's stack. */
extern struct reused_teams {
    struct gomp_team teams[256];
    _Alignas(2 * PREFETCH_RANGE) char padding[PREFETCH_RANGE];
    struct team_run run;
    _Alignas(2 * PREFETCH_RANGE) atomic_bool has_master;
} reused;

/* This thread is that first master, and is in none of those teams. */
extern THREAD_LOCAL bool may_reuse;

/* Of the latest team that this thread has forked. */
extern THREAD_LOCAL struct team_join latest_join;

#pragma GCC visibility pop

HOT void fill_team(struct gomp_team *team, const struct gomp_team *wanted, struct team_run *run)
{
    *team = *wanted;
    team->run = run;
    team->level = ASK(team->runtime, omp_get_level) + 1;
    team->may_be_cancelled = ASK(team->runtime, omp_get_cancellation);
}

HOT struct gomp_team *team_on_stack(const struct gomp_team *wanted, struct fork_frame *frame)
{
    frame->run.latest = latest_join;
    fill_team(&frame->team, wanted, &frame->run);
    return &frame->team;
}

HOT const struct gomp_team *place_team(const struct gomp_team *wanted, struct fork_frame *frame)
{
    struct gomp_team *team = &reused.teams[wanted->region % COUNT_OF(reused.teams)];

    if (RARELY(!may_reuse) && (reused.has_master || atomic_exchange(&reused.has_master, true)))
        return team_on_stack(wanted, frame);
    may_reuse = false;
    if (RARELY(team->body != wanted->body || team->data != wanted->data ||
               team->runtime != wanted->runtime || team->work != wanted->work ||
               team->region != wanted->region || team->reductions != wanted->reductions))
        fill_team(team, wanted, &reused.run);
    return team;
}

/* The join is written now, because the next fork would have to wait for the line. A team that was
 * left out has no id. */
HOT void release_team(const struct gomp_team *team, struct team_join join)
{
    if (join.team) {
        latest_join = join;
        team->run->latest = join;
    }
    team->run->is_running = false;
    if (team->run == &reused.run)
        may_reuse = true;
}
