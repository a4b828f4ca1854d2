/* Parallel regions and leagues of teams. The runtime is given our function in place of the body. */
#include "adapters/gomp/call.h"
#include "adapters/gomp/workers.h"

/* On the master's stack. It fills one cache line, which is all that the other members read. */
struct __attribute__((aligned(64))) team {
    word reductions; /* libgomp looks for them at the start of a body's data */
    word body, data;
    struct runtime *runtime;
    uint64_t id;
    struct join latest;
    tare_region_t work; /* that of a combined construct */
    int16_t level;
    bool may_be_cancelled;
};

static THREAD_LOCAL struct join latest_join;

HOT void begin_part(const struct team *team, int size, int index, uint64_t now)
{
    member = (struct membership){.next.member = {team->id, size, index},
                                 .runtime = team->runtime,
                                 .body = team->body,
                                 .level = team->level};
    tare_begin_at(companions[team_region(team->id)].body, now);
    record_member(member.next.member);
}

static void run_member(const struct team *team)
{
    int index = ASK(team->runtime, omp_get_thread_num);
    uint64_t now = tare_now();

    if (index)
        worker_wake(team->latest, now);
    begin_part(team, ASK(team->runtime, omp_get_num_threads), index, now);
    if (team->work)
        begin_work(team->work, now);

    ((void (*)(word))team->body)(team->data);

    end_work(now = tare_now());
    tare_begin_at(companions[team_region(team->id)].join, now);
    if (team->may_be_cancelled)
        member.next.ordinal = OPENMP_LAST_BARRIER;
    record_arrival(&member.next);
    if (index)
        worker_park(team->id);
}

HOT void fork_team(struct team *team, struct call call, word body, word data, int deeper)
{
    *team = (struct team){.body = body,
                          .data = data,
                          .runtime = call.runtime,
                          .id = team_create(call.region),
                          .latest = latest_join,
                          .level = (int16_t)(ASK(call.runtime, omp_get_level) + deeper),
                          .may_be_cancelled = ASK(call.runtime, omp_get_cancellation)};
    tare_begin(call.region);
    record_fork(team->id);
}

HOT void join_team(uint64_t id)
{
    tare_region_t region = team_region(id);
    uint64_t now = tare_now();

    team_joined(id, now);
    latest_join = (struct join){id, now};
    tare_end_at(companions[region].join, now);
    tare_end_at(companions[region].body, now);
    tare_end_at(region, now);
}

/* The traced part is a function of its own, which leaves the other a tail call: an OMPT tool names
 * a construct after the caller. */
#define DEFINE_TEAM(name, version, words, construct)                                               \
    word entry_##name(PARAMETERS_##words);                                                         \
    static __attribute__((noinline)) word trace_##name(PARAMETERS_##words, struct call call)       \
    {                                                                                              \
        struct membership outer = member;                                                          \
        struct team team;                                                                          \
        tare_region_t work = (construct) == PARALLEL ? 0 : call_with_body(construct, a, 0).region; \
        fork_team(&team, call, a, b, 1);                                                           \
        team.work = work;                                                                          \
        if (ENTRY_##name == ENTRY_GOMP_parallel_reductions)                                        \
            team.reductions = *(const word *)b;                                                    \
        word result = REAL(call.runtime, name)((word)run_member, (word)&team, AFTER_TWO_##words);  \
        join_team(team.id);                                                                        \
        member = outer;                                                                            \
        return result;                                                                             \
    }                                                                                              \
    ENTRY(word, name, version, PARAMETERS_##words)                                                 \
    {                                                                                              \
        struct call call = call_with_body(PARALLEL, a, CALLER);                                    \
        return call.region ? trace_##name(a, b, AFTER_TWO_##words, call)                           \
                           : REAL(call.runtime, name)(a, b, AFTER_TWO_##words);                    \
    }
TEAM_ENTRIES(DEFINE_TEAM)

/* libgomp runs the teams of a league one after the other, on the calling thread. */
static void run_team_of_league(const struct team *league)
{
    begin_part(league, 1, 0, 0);
    ((void (*)(word))league->body)(league->data);
    tare_end(companions[team_region(league->id)].body);
}

void entry_GOMP_teams_reg(PARAMETERS_6);

static __attribute__((noinline)) void trace_league(PARAMETERS_6, struct call call)
{
    struct membership outer = member;
    struct team league;

    fork_team(&league, call, a, b, 0);
    REAL(call.runtime, GOMP_teams_reg)((word)run_team_of_league, (word)&league, AFTER_TWO_6);
    tare_end(call.region);
    member = outer;
}

ENTRY(void, GOMP_teams_reg, "GOMP_5.0", PARAMETERS_6)
{
    struct call call = call_with_body(TEAMS, a, CALLER);

    if (call.region)
        trace_league(a, b, AFTER_TWO_6, call);
    else
        REAL(call.runtime, GOMP_teams_reg)(a, b, AFTER_TWO_6);
}
