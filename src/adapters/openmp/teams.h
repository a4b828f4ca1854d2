/* Records a team from its fork to its join, for both OpenMP adapters. The master is the thread that
 * forks it, the workers are its other threads, and all are its members.
 *
 * A cache line that moves between threads costs as much as all of a team's probes. So a worker
 * reads its team's id only the first time. After that it "follows" its master: it records only that
 * it has started, and the trace's reader finds the team in the master's log; see format/teams.h. It
 * does so as long as the runtime gives it the same address for the id, and team_generation has not
 * risen.
 *
 * Under a budget, a team is "left out" if only its parallel region is recorded; see
 * timing/slices.h.
 *
 * Ownership: it allocates nothing. A team's id is in the caller's memory, and must last until the
 * join.
 * Threads: each member calls it with a team_position of its own. */
#pragma once

#include "adapters/openmp/records.h"
#include "base/array.h"
#include "timing/left_out.h"
#include "timing/teams.h"

/* A thread's position in its innermost team. All zero outside any. */
struct team_position {
    struct openmp_arrival next; /* at its next barrier; without the team while that is followed */
    const uint64_t *followed;   /* the address of the team's id if it follows, or else NULL */
    uint32_t sample;            /* set if the thread's weight is that of this team */
    bool is_sliced;             /* the budget chooses among slices of this team's barriers */
};

#pragma GCC visibility push(hidden)

/* Rises when the address of a logged team's id may come to be that of another team. */
extern struct team_generation {
    _Alignas(128) _Atomic uint64_t number;
} team_generation;

extern THREAD_LOCAL struct latest_teams {
    uint32_t own_log; /* the log of its latest outermost team as a master, or 0 */

    /* Of its latest team as a worker, if that was logged. */
    const uint64_t *id;
    uint64_t generation, team;
} latest_teams;

#pragma GCC visibility pop

HOT uint64_t team_of(const struct team_position *position)
{
    return position->followed ? *position->followed : position->next.member.team;
}

HOT void set_own_log(uint32_t number)
{
    if (RARELY(latest_teams.own_log != number)) {
        latest_teams.own_log = number;
        team_generation.number++;
    }
}

HOT bool has_slices(void)
{
    return !atomic_load_explicit(&tare_slice.has_ended, memory_order_relaxed);
}

/* For a member that is about to start. A team that is left out has the id 0, but that is read only
 * if slices have just ended, since it costs a cache miss. */
HOT bool team_is_left_out(const uint64_t *id)
{
    return !atomic_load_explicit(&tare_slice.weight, memory_order_relaxed) &&
           (has_slices() || !*id);
}

/* For a thread that is in a team. */
HOT bool is_left_out(void)
{
    return !atomic_load_explicit(&tare_slice.weight, memory_order_relaxed) && has_slices();
}

HOT void begin_left_out(tare_region_t region, uint64_t now)
{
    inline_begin(KIND_OMP, region, now);
    tally_around_samples(tare_this_thread);
}

/* As fork_team, for an outermost team that comes next in its master's log. Returns 0 if it has done
 * nothing. */
HOT uint64_t fork_next_team(tare_region_t region, uint64_t now)
{
    const struct construct_info *info = &construct_infos[region];
    uint64_t number = next_logged_team(latest_teams.own_log);

    if (!inline_fork(region, number, info->body, info->join, now))
        return 0;
    return take_logged_team(region, number);
}

/* Asks the budget about a team that is being forked. `task` is its implicit task. */
HOT bool decide_to_leave_out(bool is_outermost, tare_region_t task, uint64_t now)
{
    if (!is_outermost || !tare_this_thread->budget.is_on)
        return is_left_out();
    if (leave_out_next_team(task, now))
        return true;
    return !tare_slices_fork(task, now);
}

/* The calling thread's log, or NULL if it has none whose number fits in a team's id. */
HOT struct tare_stream *usable_team_log(void)
{
    struct tare_stream *log = team_log();

    return log && log->number < LOGGED_MASTERS ? log : NULL;
}

/* Begins the parallel region, and returns the team's id, or 0 if its detail is left out. `outer` is
 * NULL for a league, and inside a team that is left out. */
HOT uint64_t fork_team(tare_region_t region, const struct team_position *outer, uint64_t now)
{
    bool is_outermost = outer && !outer->next.member.size;
    const struct construct_info *info = &construct_infos[region];

    if (decide_to_leave_out(is_outermost, info->body, now)) {
        begin_left_out(region, now);
        return 0;
    }
    struct tare_stream *log = is_outermost ? usable_team_log() : NULL;
    /* Inside a team of one, a runtime may use the threads and memory of an outermost team. */
    if (!outer || outer->next.member.size <= 1)
        set_own_log(log ? log->number : 0);

    uint64_t team = team_create(region, log ? log->number : 0);
    struct step step = {.kind = STEP_FORK, .region = region, .member.team = team_number(team)};
    if (!inline_step(&step, now)) {
        tare_begin_at(region, now);
        record_fork(team);
    }
    if (log)
        log_fork(log, team_number(team), info->body, info->join, now);
    return team;
}

/* For the master, before the ends of the team's regions. `position` is its own in that team. */
HOT void note_join(const struct team_position *position, bool is_outermost, uint64_t now)
{
    struct openmp_member master = position->next.member;

    if (master.team) {
        team_joined(master, now);
        log_join(team_number(master.team), now);
    }
    if (!is_outermost || !tare_this_thread->budget.is_on)
        return;
    if (tare_this_thread->slices.is_leaving_out)
        count_left_out_team(now);
    else
        tare_slices_join(position->next.ordinal, now);
}

/* Ends the last barrier, the implicit task and the parallel region. */
HOT void end_team(tare_region_t barrier, tare_region_t task, tare_region_t region, uint64_t now)
{
    struct step step = {.kind = STEP_JOIN, .region = region, .ending = {barrier, task, region}};

    if (inline_step(&step, now))
        return;
    for (size_t i = 0; i < COUNT_OF(step.ending); i++)
        if (step.ending[i])
            inline_end(step.ending[i], now);
}

/* Gives the calling thread the weight that the master has chosen. `ticks` is as for
 * tare_set_weight. */
HOT void take_slice_weight(uint64_t ticks)
{
    if (has_slices())
        tare_set_weight(atomic_load_explicit(&tare_slice.weight, memory_order_relaxed),
                        atomic_load_explicit(&tare_slice.sample, memory_order_relaxed), ticks);
    else
        tare_set_weight(1, 0, ticks);
}

HOT bool may_follow(const uint64_t *id)
{
    return MOSTLY(latest_teams.id == id &&
                  latest_teams.generation ==
                      atomic_load_explicit(&team_generation.number, memory_order_relaxed));
}

/* Whether it has begun the worker's implicit task without reading the id. */
HOT bool follow_team(struct team_position *position, const uint64_t *id, tare_region_t idle,
                     uint64_t now)
{
    struct openmp_member member = position->next.member;

    member.team = latest_teams.team;
    if (!may_follow(id) || !inline_follow(member, idle, now))
        return false;
    position->followed = id;
    return true;
}

/* Reads the id, and returns the implicit task, which has begun. */
HOT tare_region_t enter_team(struct team_position *position, const uint64_t *id, tare_region_t idle,
                             uint64_t now)
{
    uint64_t team = *id;

    position->next.member.team = team;
    struct step step = {.kind = STEP_START,
                        .region = construct_infos[team_region(team)].body,
                        .ending = {idle},
                        .member = position->next.member};
    step.member.team = team_number(team);
    if (idle) {
        latest_teams.id = team_is_logged(team) ? id : NULL;
        latest_teams.generation = team_generation.number;
        latest_teams.team = step.member.team;
    }
    /* STEP_START ends a region for each member but the master. */
    bool can_be_step = (idle != 0) == (step.member.index != 0);
    if (!can_be_step || !inline_step(&step, now)) {
        if (idle)
            inline_end(idle, now);
        tare_begin_at(step.region, now);
        record_member(position->next.member);
    }
    return step.region;
}

/* Sets `position` for a new team, and returns the implicit task, which has begun. `idle` is the
 * region that a worker ends, and otherwise 0. */
HOT tare_region_t begin_member_task(struct team_position *position, const uint64_t *id,
                                    unsigned size, unsigned index, tare_region_t idle, uint64_t now)
{
    bool is_weighed = !position->next.member.size &&
                      atomic_load_explicit(&tare_slice.sample, memory_order_relaxed);

    *position = (struct team_position){.next.member = {.size = size, .index = index}};
    if (is_weighed)
        take_slice_weight(0);
    tare_region_t task;
    if (idle && follow_team(position, id, idle, now))
        task = FOLLOWED_TASK;
    else
        task = enter_team(position, id, idle, now);
    if (is_weighed) {
        const struct budget *budget = &tare_this_thread->budget;
        position->sample = budget->sample;
        position->is_sliced =
            budget->weight == 1 && budget->sample && (position->followed || budget->sample == task);
    }
    return task;
}

/* After the implicit task has ended. */
HOT void end_member_task(const struct team_position *position)
{
    if (position->sample)
        budget_reset_weight(&tare_this_thread->budget);
}

/* After a barrier's begin, which is not recorded if `region` is 0. */
HOT void count_arrival(struct team_position *position, tare_region_t region)
{
    struct openmp_arrival arrival = position->next;

    arrival.member.team = team_number(arrival.member.team);
    if (region && arrival.ordinal && !inline_arrival(&arrival, position->followed)) {
        arrival.member.team = team_number(team_of(position));
        tare_emit(KIND_OMP_SYNC, 0, OPENMP_ARRIVAL, 0, &arrival, sizeof arrival);
    }
    if (arrival.member.size)
        position->next.ordinal++;
}

HOT bool is_between_slices(const struct team_position *position)
{
    return position->is_sliced && position->next.ordinal % SLICE_LENGTH == 0;
}

/* For any barrier but the team's last. Between two slices the master chooses here whether the next
 * is recorded, and the members read that in `depart`, once the barrier has made it visible. */
HOT void arrive(struct team_position *position, tare_region_t region)
{
    count_arrival(position, region);
    if (RARELY(is_between_slices(position)) && !position->next.member.index)
        tare_slices_choose(construct_infos[team_region(position->next.member.team)].join);
}

HOT void depart(const struct team_position *position)
{
    if (!RARELY(is_between_slices(position)))
        return;
    uint64_t now = inline_now();
    if (!position->next.member.index)
        tare_slices_start_phase(now);
    take_slice_weight(now);
}

/* Begins the team's last barrier, and returns its region. */
HOT tare_region_t begin_last_barrier(struct team_position *position, uint64_t now)
{
    tare_region_t region = FOLLOWED_BARRIER;

    if (RARELY(position->is_sliced && position->next.ordinal >= SLICE_LENGTH))
        tare_set_weight(1, position->sample, now);
    if (!position->followed || !inline_begin_followed(now)) {
        position->next.member.team = team_of(position);
        position->followed = NULL;
        region = construct_infos[team_region(position->next.member.team)].join;
        inline_begin(KIND_OMP_SYNC, region, now);
    }
    return region;
}
