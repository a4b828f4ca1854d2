/* Parallel regions and leagues of teams. The runtime is given our function in place of the body. */
#include "adapters/gomp/placement.h"
#include "base/array.h"

HOT void enter_membership(const struct team *team)
{
    member = (struct membership){
        .place = member.place, .runtime = team->runtime, .body = team->body, .level = team->level};
}

/* Returns the region in which a worker idles, and 0 for the master. */
HOT tare_region_t wake(const struct team *team, int index)
{
    if (!index)
        return 0;
    member.place = (struct team_place){0};
    return worker_wake(&team->progress->latest);
}

HOT void park(const struct team *team, tare_region_t task)
{
    worker_park(&member.place, task, team->progress == &kept.progress ? team->progress : NULL);
}

static void run_member(const struct team *team)
{
    uint64_t timed = timed_begin(ADAPTER_GOMP);

    /* The body would have begun to fetch its data, beside the misses of the runtime's answers. */
    for (size_t line = 0; line < 3; line++)
        __builtin_prefetch((const char *)team->data + 64 * line);
    if (tare_this_thread->probe_mode != PROBE_EVENTS)
        __builtin_prefetch(team->progress);
    int index = ASK(team->runtime, omp_get_thread_num);
    tare_region_t idle = wake(team, index);
    int size = ASK(team->runtime, omp_get_num_threads);
    uint64_t now = inline_now();

    enter_membership(team);
    tare_region_t task = begin_part(&member.place, &team->progress->team, size, index, idle, now);
    if (team->work && within_budget(LOOP, team->work))
        begin_work(team->work, now);
    timed_end(ADAPTER_GOMP, timed);

    ((void (*)(word))team->body)(team->data);

    timed = timed_begin(ADAPTER_GOMP);
    end_work(now = inline_now());
    tare_region_t barrier = begin_last_barrier(&member.place, now);
    struct team_place last = member.place;
    if (team->may_be_cancelled)
        last.next.ordinal = OPENMP_LAST_BARRIER;
    count_arrival(&last, barrier);
    if (index)
        park(team, task);
    timed_end(ADAPTER_GOMP, timed);
}

static void run_left_out(const struct team *team)
{
    int index = ASK(team->runtime, omp_get_thread_num);

    wake(team, index);
    enter_membership(team);
    member.place = (struct team_place){0};
    member.left_out = team->region;
    ((void (*)(word))team->body)(team->data);
    if (index)
        park(team, 0);
}

HOT word start_team(const struct team *team, const struct fork *own)
{
    uint64_t id = fork_team(team->region, own->outer.left_out ? NULL : &member.place, inline_now());

    team->progress->team = id;
    team->progress->is_running = true;
    return id ? (word)run_member : (word)run_left_out;
}

HOT void join_team(const struct team *team, const struct fork *own)
{
    const struct companions *parts = &companions[team->region];
    uint64_t id = member.place.next.member.team, now = inline_now();

    note_join(&member.place, !own->outer.place.next.member.size && !own->outer.left_out, now);
    if (id)
        end_team(parts->join, parts->body, team->region, now);
    else
        inline_end(team->region, now);
    end_part(&member.place);
    release_team(team, (struct join){id, now});
    member = own->outer;
}

/* The traced part is a function of its own, which leaves the other a tail call: an OMPT tool names
 * a construct after the caller. */
#define DEFINE_TEAM(name, version, words, construct)                                               \
    word entry_##name(PARAMETERS_##words);                                                         \
    static __attribute__((noinline)) word trace_##name(PARAMETERS_##words, struct call call)       \
    {                                                                                              \
        uint64_t timed = timed_begin(ADAPTER_GOMP);                                                \
        struct team wanted = {                                                                     \
            .body = a, .data = b, .runtime = call.runtime, .region = call.region};                 \
        struct fork own;                                                                           \
        own.outer = member;                                                                        \
        if ((construct) != PARALLEL)                                                               \
            wanted.work = site_at(construct, a, 0).region;                                         \
        if (ENTRY_##name == ENTRY_GOMP_parallel_reductions)                                        \
            wanted.reductions = *(const word *)b;                                                  \
        const struct team *team = place_team(&wanted, &own);                                       \
        word run = start_team(team, &own);                                                         \
        timed_end(ADAPTER_GOMP, timed);                                                            \
        word result = REAL(call.runtime, name)(run, (word)team, AFTER_TWO_##words);                \
        timed = timed_begin(ADAPTER_GOMP);                                                         \
        join_team(team, &own);                                                                     \
        timed_end(ADAPTER_GOMP, timed);                                                            \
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
    enter_membership(league);
    tare_region_t task = begin_part(&member.place, &league->progress->team, 1, 0, 0, tare_now());
    ((void (*)(word))league->body)(league->data);
    tare_end(task);
}

void entry_GOMP_teams_reg(PARAMETERS_6);

static __attribute__((noinline)) void trace_league(PARAMETERS_6, struct call call)
{
    struct fork own = {.outer = member};
    struct team *league =
        team_on_stack(&(struct team){.body = a, .data = b, .runtime = call.runtime}, &own);

    league->level--; /* omp_get_level does not count a league */
    tare_slices_end();
    league->progress->team = fork_team(call.region, NULL, tare_now());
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
