/* What a master passes to the members of its team, and where in memory that is. */
#pragma once

#include "adapters/gomp/call.h"
#include "adapters/gomp/workers.h"
#include "base/array.h"

/* It fills one cache line. */
struct __attribute__((aligned(64))) team {
    word reductions; /* libgomp looks for them at the start of a body's data */
    word body, data;
    struct runtime *runtime;
    struct progress *progress;
    tare_region_t region;
    int level; /* between them, or they are compared in one load, which waits for two stores */
    tare_region_t work; /* of a combined construct */
    bool may_be_cancelled;
};

/* On the master's stack, from the fork to the join. */
struct fork {
    struct membership outer;
    struct team team;
    struct progress progress;
};

/* Each line that the master writes costs the other members a cache miss, and one that they must
 * read before the body's data delays them by all of it. So the first master keeps its outermost
 * teams here, and writes them only when they change. Any other team is on its master's stack. */
extern __attribute__((visibility("hidden"))) struct kept {
    struct team teams[256];
    _Alignas(1024) char before[512]; /* the processor fetches neighbouring lines too */
    struct progress progress;
    _Alignas(1024) atomic_bool has_master;
} kept;

extern __attribute__((visibility("hidden"))) THREAD_LOCAL bool may_use_kept;
extern __attribute__((visibility("hidden"))) THREAD_LOCAL struct join latest_join;

HOT void fill_team(struct team *team, const struct team *wanted, struct progress *progress)
{
    *team = *wanted;
    team->progress = progress;
    team->level = ASK(team->runtime, omp_get_level) + 1;
    team->may_be_cancelled = ASK(team->runtime, omp_get_cancellation);
}

HOT struct team *team_on_stack(const struct team *wanted, struct fork *own)
{
    own->progress.latest = latest_join;
    fill_team(&own->team, wanted, &own->progress);
    return &own->team;
}

HOT const struct team *place_team(const struct team *wanted, struct fork *own)
{
    struct team *team = &kept.teams[wanted->region % COUNT_OF(kept.teams)];

    if (RARELY(!may_use_kept) && (kept.has_master || atomic_exchange(&kept.has_master, true)))
        return team_on_stack(wanted, own);
    may_use_kept = false;
    if (RARELY(team->body != wanted->body || team->data != wanted->data ||
               team->runtime != wanted->runtime || team->work != wanted->work ||
               team->region != wanted->region || team->reductions != wanted->reductions))
        fill_team(team, wanted, &kept.progress);
    return team;
}

/* The join is written now, because the next fork would have to wait for the line. A team that was
 * left out has no id. */
HOT void release_team(const struct team *team, struct join join)
{
    if (join.team)
        team->progress->latest = latest_join = join;
    team->progress->is_running = false;
    may_use_kept |= team->progress == &kept.progress;
}
