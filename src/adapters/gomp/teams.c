/* Parallel regions and leagues of teams. The runtime is given our function in place of the body. */
#include "adapters/gomp/placement.h"
#include "base/array.h"
#include "timing/inline.h"

/* `idle` is the region that a worker ends, and 0 for the master. */
HOT void begin_part(const struct team *team, struct openmp_member place, tare_region_t idle,
                    uint64_t now)
{
    struct step step = {STEP_START, companions[team_region(place.team)].body, {idle}, place};

    member = (struct membership){
        .next.member = place, .runtime = team->runtime, .body = team->body, .level = team->level};
    step.member.team = team_number(place.team);
    if (inline_step(&step, now))
        return;
    if (idle)
        tare_end_at(idle, now);
    tare_begin_at(step.region, now);
    record_member(place);
}

static void run_member(const struct team *team)
{
    /* The body would have begun to fetch its data, beside the misses of the runtime's answers. */
    for (size_t line = 0; line < 3; line++)
        __builtin_prefetch((const char *)team->data + 64 * line);
    __builtin_prefetch(team->progress);
    int index = ASK(team->runtime, omp_get_thread_num);
    bool was_parked = index && worker_unpark(); /* first, since an exchange waits for any miss */
    uint64_t now = inline_now(), id = team->progress->team;
    int size = ASK(team->runtime, omp_get_num_threads);
    tare_region_t idle = index ? worker_wake(was_parked, team->progress->latest, now) : 0;

    begin_part(team, (struct openmp_member){id, size, index}, idle, now);
    if (team->work)
        begin_work(team->work, now);

    ((void (*)(word))team->body)(team->data);

    end_work(now = inline_now());
    inline_begin(KIND_OMP_SYNC, companions[team_region(id)].join, now);
    if (team->may_be_cancelled)
        member.next.ordinal = OPENMP_LAST_BARRIER;
    record_arrival(&member.next);
    if (index)
        worker_park(id);
}

HOT uint64_t fork_team(const struct team *team, tare_region_t region)
{
    uint64_t id = team->progress->team = team_create(region), now = inline_now();

    if (!inline_step(&(struct step){STEP_FORK, region, .member.team = team_number(id)}, now)) {
        tare_begin_at(region, now);
        record_fork(id);
    }
    return id;
}

HOT void join_team(const struct team *team, uint64_t id)
{
    tare_region_t region = team_region(id);
    struct step step = {STEP_JOIN, region,
                        .ending = {companions[region].join, companions[region].body, region}};
    uint64_t now = inline_now();

    release_team(team, (struct join){id, now});
    team_joined(member.next.member, now);
    if (!inline_step(&step, now))
        for (size_t i = 0; i < COUNT_OF(step.ending); i++)
            inline_end(step.ending[i], now);
}

/* The traced part is a function of its own, which leaves the other a tail call: an OMPT tool names
 * a construct after the caller. */
#define DEFINE_TEAM(name, version, words, construct)                                               \
    word entry_##name(PARAMETERS_##words);                                                         \
    static __attribute__((noinline)) word trace_##name(PARAMETERS_##words, struct call call)       \
    {                                                                                              \
        struct team wanted = {.body = a, .data = b, .runtime = call.runtime};                      \
        struct fork own;                                                                           \
        own.outer = member;                                                                        \
        if ((construct) != PARALLEL)                                                               \
            wanted.work = call_with_body(construct, a, 0).region;                                  \
        if (ENTRY_##name == ENTRY_GOMP_parallel_reductions)                                        \
            wanted.reductions = *(const word *)b;                                                  \
        const struct team *team = place_team(&wanted, call.region, &own);                          \
        uint64_t id = fork_team(team, call.region);                                                \
        word result = REAL(call.runtime, name)((word)run_member, (word)team, AFTER_TWO_##words);   \
        join_team(team, id);                                                                       \
        member = own.outer;                                                                        \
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
    uint64_t id = league->progress->team;

    begin_part(league, (struct openmp_member){id, 1, 0}, 0, tare_now());
    ((void (*)(word))league->body)(league->data);
    tare_end(companions[team_region(id)].body);
}

void entry_GOMP_teams_reg(PARAMETERS_6);

static __attribute__((noinline)) void trace_league(PARAMETERS_6, struct call call)
{
    struct fork own = {.outer = member};
    struct team *league =
        team_on_stack(&(struct team){.body = a, .data = b, .runtime = call.runtime}, &own);

    league->level--; /* omp_get_level does not count a league */
    fork_team(league, call.region);
    REAL(call.runtime, GOMP_teams_reg)((word)run_team_of_league, (word)league, AFTER_TWO_6);
    tare_end(call.region);
    member = own.outer;
}

ENTRY(void, GOMP_teams_reg, "GOMP_5.0", PARAMETERS_6)
{
    struct call call = call_with_body(TEAMS, a, CALLER);

    if (call.region)
        trace_league(a, b, AFTER_TWO_6, call);
    else
        REAL(call.runtime, GOMP_teams_reg)(a, b, AFTER_TWO_6);
}
