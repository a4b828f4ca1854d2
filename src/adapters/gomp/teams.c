/* The wrappers for parallel regions and for leagues of teams. The runtime is given a function of
 * ours in place of the body, and a struct gomp_team in place of the body's data. */
#include "adapters/gomp/placement.h"

enum {
    PREFETCHED_LINES = 3 /* of the body's data */
};

HOT void enter_membership(const struct gomp_team *team)
{
    membership = (struct membership){.position = membership.position,
                                     .runtime = team->runtime,
                                     .body = team->body,
                                     .level = team->level};
}

/* Returns the region in which a worker idles, and 0 for the master. */
HOT tare_region_t wake(const struct gomp_team *team, int index)
{
    if (!index)
        return 0;
    membership.position = (struct team_position){0};
    return worker_wake(&team->run->latest);
}

HOT void park(const struct gomp_team *team, tare_region_t task)
{
    worker_park(&membership.position, task, team->run == &reused.run ? team->run : NULL);
}

static void run_member(const struct gomp_team *team)
{
    uint64_t timed = timed_begin(ADAPTER_GOMP);

    /* Without us, the body would already be fetching its data. */
    for (size_t line = 0; line < PREFETCHED_LINES; line++)
        __builtin_prefetch((const char *)team->data + CACHE_LINE * line);
    if (tare_this_thread->probe_mode != PROBE_EVENTS)
        __builtin_prefetch(team->run);
    int index = ASK(team->runtime, omp_get_thread_num);
    tare_region_t idle = wake(team, index);
    int size = ASK(team->runtime, omp_get_num_threads);
    uint64_t now = inline_now();

    enter_membership(team);
    tare_region_t task =
        begin_member_task(&membership.position, &team->run->team, size, index, idle, now);
    if (team->work && within_budget(LOOP, team->work))
        begin_work(team->work, now);
    timed_end(ADAPTER_GOMP, timed);

    ((void (*)(machine_word))team->body)(team->data);

    timed = timed_begin(ADAPTER_GOMP);
    now = inline_now();
    end_work(now);
    tare_region_t barrier = begin_last_barrier(&membership.position, now);
    struct team_position last = membership.position;
    if (team->may_be_cancelled)
        last.next.ordinal = OPENMP_LAST_BARRIER;
    count_arrival(&last, barrier);
    if (index)
        park(team, task);
    timed_end(ADAPTER_GOMP, timed);
}

static void run_left_out(const struct gomp_team *team)
{
    int index = ASK(team->runtime, omp_get_thread_num);

    wake(team, index);
    enter_membership(team);
    membership.position = (struct team_position){0};
    membership.left_out_region = team->region;
    ((void (*)(machine_word))team->body)(team->data);
    if (index)
        park(team, 0);
}

/* Returns the function that each member is to run. */
HOT machine_word start_team(const struct gomp_team *team, const struct fork_frame *frame)
{
    uint64_t id = fork_team(
        team->region, frame->outer.left_out_region ? NULL : &membership.position, inline_now());

    team->run->team = id;
    team->run->is_running = true;
    return id ? (machine_word)run_member : (machine_word)run_left_out;
}

HOT void join_team(const struct gomp_team *team, const struct fork_frame *frame)
{
    const struct construct_info *info = &construct_infos[team->region];
    uint64_t id = membership.position.next.member.team;
    uint64_t now = inline_now();

    note_join(&membership.position,
              !frame->outer.position.next.member.size && !frame->outer.left_out_region, now);
    if (id)
        end_team(info->join, info->body, team->region, now);
    else
        inline_end(team->region, now);
    end_member_task(&membership.position);
    release_team(team, (struct team_join){id, now});
    membership = frame->outer;
}

/* Of the parameters, `a` is the body and `b` its data. The traced part is a function of its own, so
 * that passing a call on is a tail call: an OMPT tool names a construct after the caller. */
#define DEFINE_TEAM(name, version, words, construct)                                               \
    machine_word entry_##name(PARAMETERS_##words);                                                 \
    static __attribute__((noinline))                                                               \
    machine_word trace_##name(PARAMETERS_##words, struct gomp_call call)                           \
    {                                                                                              \
        uint64_t timed = timed_begin(ADAPTER_GOMP);                                                \
        struct gomp_team wanted = {                                                                \
            .body = a, .data = b, .runtime = call.runtime, .region = call.region};                 \
        struct fork_frame frame;                                                                   \
        frame.outer = membership;                                                                  \
        if ((construct) != PARALLEL)                                                               \
            wanted.work = site_at(construct, a, 0).region;                                         \
        if (ENTRY_##name == ENTRY_GOMP_parallel_reductions)                                        \
            wanted.reductions = *(const machine_word *)b;                                          \
        const struct gomp_team *team = place_team(&wanted, &frame);                                \
        machine_word function = start_team(team, &frame);                                          \
        timed_end(ADAPTER_GOMP, timed);                                                            \
        machine_word result =                                                                      \
            REAL(call.runtime, name)(function, (machine_word)team, AFTER_TWO_##words);             \
        timed = timed_begin(ADAPTER_GOMP);                                                         \
        join_team(team, &frame);                                                                   \
        timed_end(ADAPTER_GOMP, timed);                                                            \
        return result;                                                                             \
    }                                                                                              \
    ENTRY(machine_word, name, version, PARAMETERS_##words)                                         \
    {                                                                                              \
        struct gomp_call call = call_with_body(PARALLEL, a, CALLER);                               \
        if (!call.region)                                                                          \
            return REAL(call.runtime, name)(a, b, AFTER_TWO_##words);                              \
        return trace_##name(a, b, AFTER_TWO_##words, call);                                        \
    }
TEAM_ENTRIES(DEFINE_TEAM)

/* libgomp runs the teams of a league one after the other, on the calling thread. */
static void run_team_of_league(const struct gomp_team *league)
{
    enter_membership(league);
    tare_region_t task =
        begin_member_task(&membership.position, &league->run->team, 1, 0, 0, tare_now());
    ((void (*)(machine_word))league->body)(league->data);
    tare_end(task);
}

void entry_GOMP_teams_reg(PARAMETERS_6);

static __attribute__((noinline)) void trace_league(PARAMETERS_6, struct gomp_call call)
{
    struct fork_frame frame = {.outer = membership};
    struct gomp_team *league =
        team_on_stack(&(struct gomp_team){.body = a, .data = b, .runtime = call.runtime}, &frame);

    league->level--; /* omp_get_level does not count a league */
    tare_slices_end();
    league->run->team = fork_team(call.region, NULL, tare_now());
    machine_word function = (machine_word)run_team_of_league;
    REAL(call.runtime, GOMP_teams_reg)(function, (machine_word)league, AFTER_TWO_6);
    tare_end(call.region);
    membership = frame.outer;
}

ENTRY(void, GOMP_teams_reg, "GOMP_5.0", PARAMETERS_6)
{
    struct gomp_call call = call_with_body(TEAMS, a, CALLER);

    if (call.region)
        trace_league(a, b, AFTER_TWO_6, call);
    else
        REAL(call.runtime, GOMP_teams_reg)(a, b, AFTER_TWO_6);
}
