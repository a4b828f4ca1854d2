/* A team from its fork to its join, as both OpenMP adapters record it.
 *
 * A cache line that moves between threads costs as much as all of a team's probes. So a worker
 * reads its team's id only the first time. After that it follows its master's log, as long as the
 * runtime gives it the same address for the id, and no master has changed its ways. */
#pragma once

#include "adapters/openmp/records.h"
#include "base/array.h"
#include "timing/left_out.h"
#include "timing/teams.h"

/* A thread's place in its innermost team. All zero outside any. */
struct team_place {
    struct openmp_arrival next; /* at its next barrier; without the team while that is followed */
    const uint64_t *followed;   /* the team's id, which is there until the join */
    uint32_t sample;            /* set if the thread's weight is that of this team */
    bool is_sliced;             /* by its barriers */
};

#pragma GCC visibility push(hidden)

/* Rises when the address of a logged team's id may come to be that of another team. */
extern struct team_generation {
    _Alignas(128) _Atomic uint64_t number;
} team_generation;

extern THREAD_LOCAL struct team_memory {
    uint32_t own_log; /* of its latest outermost team as a master */

    /* Of its latest team as a worker, if that was logged. */
    const uint64_t *id;
    uint64_t generation, team;
} team_memory;

#pragma GCC visibility pop

HOT uint64_t team_of(const struct team_place *place)
{
    return place->followed ? *place->followed : place->next.member.team;
}

HOT void change_log(uint32_t number)
{
    if (RARELY(team_memory.own_log != number)) {
        team_memory.own_log = number;
        team_generation.number++;
    }
}

HOT bool has_slices(void)
{
    return !atomic_load_explicit(&tare_slice.has_ended, memory_order_relaxed);
}

/* For a member that is about to start. If slices have just ended, only the id tells. */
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
    const struct companions *parts = &companions[region];
    uint64_t number = next_logged_team(team_memory.own_log);

    return inline_fork(region, number, parts->body, parts->join, now)
               ? take_logged_team(region, number)
               : 0;
}

/* Begins the parallel region, and returns the team's id, or 0 if its detail is left out. `outer` is
 * NULL for a league, and inside a team that is left out. */
HOT uint64_t fork_team(tare_region_t region, const struct team_place *outer, uint64_t now)
{
    bool is_outermost = outer && !outer->next.member.size;
    const struct companions *parts = &companions[region];

    if (is_outermost && tare_this_thread->budget.is_on
            ? leave_out_next_team(parts->body, now) || !tare_slices_fork(parts->body, now)
            : is_left_out()) {
        begin_left_out(region, now);
        return 0;
    }
    struct tare_stream *log = is_outermost ? team_log() : NULL;
    log = log && log->number < LOGGED_MASTERS ? log : NULL;
    /* Inside a team of one, a runtime may use the threads and memory of an outermost team. */
    if (!outer || outer->next.member.size <= 1)
        change_log(log ? log->number : 0);
    uint64_t team = team_create(region, log ? log->number : 0);
    if (!inline_step(&(struct step){STEP_FORK, region, .member.team = team_number(team)}, now)) {
        tare_begin_at(region, now);
        record_fork(team);
    }
    if (log)
        log_fork(log, team_number(team), parts->body, parts->join, now);
    return team;
}

/* For the master, before the ends of the team's regions. `place` is its own in that team. */
HOT void note_join(const struct team_place *place, bool is_outermost, uint64_t now)
{
    struct openmp_member master = place->next.member;

    if (master.team) {
        team_joined(master, now);
        log_join(team_number(master.team), now);
    }
    if (!is_outermost || !tare_this_thread->budget.is_on)
        return;
    if (tare_this_thread->slices.is_leaving_out)
        count_left_out_team(now);
    else
        tare_slices_join(place->next.ordinal, now);
}

/* Ends the last barrier, the implicit task and the parallel region. */
HOT void end_team(tare_region_t barrier, tare_region_t task, tare_region_t region, uint64_t now)
{
    struct step step = {STEP_JOIN, region, .ending = {barrier, task, region}};

    if (inline_step(&step, now))
        return;
    for (size_t i = 0; i < COUNT_OF(step.ending); i++)
        if (step.ending[i])
            inline_end(step.ending[i], now);
}

HOT void take_slice(uint64_t ticks)
{
    if (has_slices())
        tare_weigh(atomic_load_explicit(&tare_slice.weight, memory_order_relaxed),
                   atomic_load_explicit(&tare_slice.sample, memory_order_relaxed), ticks);
    else
        tare_weigh(1, 0, ticks);
}

HOT bool may_follow(const uint64_t *id)
{
    return MOSTLY(team_memory.id == id &&
                  team_memory.generation ==
                      atomic_load_explicit(&team_generation.number, memory_order_relaxed));
}

HOT bool follow_team(struct team_place *place, const uint64_t *id, tare_region_t idle, uint64_t now)
{
    struct openmp_member member = place->next.member;

    member.team = team_memory.team;
    if (!may_follow(id) || !inline_follow(member, idle, now))
        return false;
    place->followed = id;
    return true;
}

HOT tare_region_t enter_team(struct team_place *place, const uint64_t *id, tare_region_t idle,
                             uint64_t now)
{
    uint64_t team = place->next.member.team = *id;
    struct step step = {STEP_START, companions[team_region(team)].body, {idle}, place->next.member};

    step.member.team = team_number(team);
    if (idle) {
        team_memory.id = team_is_logged(team) ? id : NULL;
        team_memory.generation = team_generation.number;
        team_memory.team = step.member.team;
    }
    if ((idle != 0) != (step.member.index != 0) || !inline_step(&step, now)) {
        if (idle)
            inline_end(idle, now);
        tare_begin_at(step.region, now);
        record_member(place->next.member);
    }
    return step.region;
}

/* Makes `place` that in a new team, and returns the implicit task, which has begun. `idle` is the
 * region that a worker ends, and otherwise 0. */
HOT tare_region_t begin_part(struct team_place *place, const uint64_t *id, unsigned size,
                             unsigned index, tare_region_t idle, uint64_t now)
{
    bool is_weighed =
        !place->next.member.size && atomic_load_explicit(&tare_slice.sample, memory_order_relaxed);

    *place = (struct team_place){.next.member = {0, size, index}};
    if (is_weighed)
        take_slice(0);
    tare_region_t task = idle && follow_team(place, id, idle, now)
                             ? FOLLOWED_TASK
                             : enter_team(place, id, idle, now);
    if (is_weighed) {
        const struct budget *budget = &tare_this_thread->budget;
        place->sample = budget->sample;
        place->is_sliced =
            budget->weight == 1 && budget->sample && (place->followed || budget->sample == task);
    }
    return task;
}

/* After the implicit task has ended. */
HOT void end_part(const struct team_place *place)
{
    if (place->sample)
        budget_unweigh(&tare_this_thread->budget);
}

/* After a barrier's begin, which is not recorded if `region` is 0. */
HOT void count_arrival(struct team_place *place, tare_region_t region)
{
    struct openmp_arrival arrival = place->next;

    arrival.member.team = team_number(arrival.member.team);
    if (region && arrival.ordinal && !inline_arrival(&arrival, place->followed)) {
        arrival.member.team = team_number(team_of(place));
        tare_emit(KIND_OMP_SYNC, 0, OPENMP_ARRIVAL, 0, &arrival, sizeof arrival);
    }
    place->next.ordinal += arrival.member.size != 0;
}

HOT bool is_between_slices(const struct team_place *place)
{
    return place->is_sliced && place->next.ordinal % SLICE_LENGTH == 0;
}

/* For any barrier but the team's last. The barrier itself carries the master's choice to the team.
 */
HOT void arrive(struct team_place *place, tare_region_t region)
{
    count_arrival(place, region);
    if (RARELY(is_between_slices(place)) && !place->next.member.index)
        tare_slices_choose(companions[team_region(place->next.member.team)].join);
}

HOT void depart(const struct team_place *place)
{
    if (!RARELY(is_between_slices(place)))
        return;
    uint64_t now = inline_now();
    if (!place->next.member.index)
        tare_slices_turn(now);
    take_slice(now);
}

/* Begins the team's last barrier, and returns its region. */
HOT tare_region_t begin_last_barrier(struct team_place *place, uint64_t now)
{
    tare_region_t region = FOLLOWED_BARRIER;

    if (RARELY(place->is_sliced && place->next.ordinal >= SLICE_LENGTH))
        tare_weigh(1, place->sample, now);
    if (!place->followed || !inline_begin_followed(now)) {
        place->next.member.team = team_of(place);
        place->followed = NULL;
        region = companions[team_region(place->next.member.team)].join;
        inline_begin(KIND_OMP_SYNC, region, now);
    }
    return region;
}
