#include "adapters/ompt/plain.h"

#include "adapters/ompt/places.h"
#include "adapters/ompt/slices.h"
#include "adapters/ompt/teams.h"
#include "adapters/ompt/timed.h"
#include "adapters/ompt/work.h"

/* It has the callback's own parameters, so that the call moves none. */
#if __has_attribute(noipa)
#define APART static __attribute__((noipa))
#else
#define APART static __attribute__((noinline))
#endif

THREAD_LOCAL struct plain plain;

HOT bool is_worker(void)
{
    return plain.place.followed;
}

void plain_settle(void)
{
    enum plain_state state = plain.state;
    struct open_construct *open;

    plain.state = NOT_PLAIN;
    if (state == PLAIN_IDLE)
        return;
    if (is_worker()) {
        self.depth--; /* its idling */
        if (state == PLAIN_JOINED) {
            self.joining = JOIN_LEFT;
            return;
        }
    } else if ((open = push(PARALLEL, plain.region))) {
        open->is_outermost = true;
    }
    if (state < PLAIN_IN_TASK ||
        !(open = push(IMPLICIT_TASK, is_worker() ? FOLLOWED_TASK : companions[plain.region].body)))
        return;
    open->outer_team = self.team;
    open->is_of_league = false;
    self.team = plain.place;
    if (state > PLAIN_IN_TASK &&
        (open = push(state == PLAIN_IN_LOOP ? LOOP : BARRIER, plain.inner)))
        open->address = self.latest_work;
    if (state == PLAIN_JOINED)
        self.joining = JOIN_HELD;
}

HOT tare_region_t known_region(enum construct construct, const void *address)
{
    return site_at_home(site_key(SITE_OMPT + construct, (uintptr_t)address - 1)).region;
}

APART void begin_parallel(ompt_data_t *parallel, int flags, const void *address)
{
    settle();
    on_parallel_begin(parallel, flags, address);
}

HOT void note_fork(ompt_data_t *parallel, uint64_t team)
{
    parallel->value = plain.place.next.member.team = team;
    plain.state = team ? PLAIN_FORKED : PLAIN_LEFT_OUT;
}

APART void fork_any_team(ompt_data_t *parallel, uint64_t now)
{
    static const struct team_place outside;

    note_fork(parallel, fork_team(plain.region, &outside, now));
    hear_of_work(parallel->value);
}

void plain_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                          unsigned threads, int flags, const void *address)
{
    if (is_due_to_be_timed())
        return time_parallel_begin(task, frame, parallel, threads, flags, address);
    tare_region_t region = known_region(PARALLEL, address);

    if (RARELY(!region || plain.state || self.depth || self.left_out ||
               flags & ompt_parallel_league || tare_this_thread->probe_mode > PROBE_FENCED))
        return begin_parallel(parallel, flags, address);
    plain.place.followed = NULL;
    plain.region = region;
    plain.address = address;

    uint64_t now = clock_counter(), team;
    if (MOSTLY(tare_this_thread->budget.is_on)) {
        if (!leave_out_next_team(companions[region].body, now))
            return fork_any_team(parallel, now);
        note_fork(parallel, 0);
        return begin_left_out(region, now);
    }
    if (RARELY(!(team = fork_next_team(region, now))))
        return fork_any_team(parallel, now);
    note_fork(parallel, team);
}

APART void end_parallel(void)
{
    settle();
    on_parallel_end();
}

APART void join_any_team(uint64_t now)
{
    note_join(&plain.place, false, now);
    end_team(plain.inner, companions[plain.region].body, plain.region, now);
}

APART void join_team(void)
{
    if (RARELY(plain.state != PLAIN_JOINED || is_worker() ||
               tare_this_thread->probe_mode != PROBE_EVENTS))
        return end_parallel();
    uint64_t now = clock_counter();
    struct step step = {STEP_JOIN, plain.region,
                        .ending = {plain.inner, companions[plain.region].body, plain.region}};

    plain.state = NOT_PLAIN;
    if (RARELY(!inline_step(&step, now)))
        return join_any_team(now);
    note_join(&plain.place, false, now);
}

void plain_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *address)
{
    if (is_due_to_be_timed())
        return time_parallel_end(parallel, task, flags, address);
    if (RARELY(plain.state != PLAIN_LEFT_OUT || tare_this_thread->probe_mode > PROBE_FENCED))
        return join_team();
    uint64_t now = clock_counter();
    plain.state = NOT_PLAIN;
    count_left_out_team(now);
    inline_end(plain.region, now);
}

APART void change_task(ompt_scope_endpoint_t endpoint, const ompt_data_t *parallel,
                       UNUSED ompt_data_t *task, unsigned size, unsigned index, int flags)
{
    settle();
    on_implicit_task(endpoint, parallel, size, index, flags);
}

APART void begin_masters_task(ompt_scope_endpoint_t endpoint, const ompt_data_t *parallel,
                              ompt_data_t *task, unsigned size, unsigned index, int flags)
{
    struct step step = {STEP_START, companions[plain.region].body,
                        .member = {team_number(plain.place.next.member.team), size, 0}};

    if (RARELY(tare_this_thread->budget.is_on || !inline_step(&step, clock_counter())))
        return change_task(endpoint, parallel, task, size, index, flags);
    plain.place.next.member.size = size;
    plain.place.next.member.index = plain.place.next.ordinal = 0;
    plain.state = PLAIN_IN_TASK;
}

APART void begin_workers_task(ompt_scope_endpoint_t endpoint, const ompt_data_t *parallel,
                              ompt_data_t *task, unsigned size, unsigned index, int flags)
{
    if (RARELY(!index || !may_follow(&parallel->value) ||
               !inline_follow((struct openmp_member){team_memory.team, size, index}, self.idle,
                              clock_counter())))
        return change_task(endpoint, parallel, task, size, index, flags);
    plain.place.next = (struct openmp_arrival){.member = {0, size, index}};
    plain.place.followed = &parallel->value;
    plain.state = PLAIN_IN_TASK;
}

void plain_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                         unsigned size, unsigned index, int flags)
{
    if (is_due_to_be_timed())
        return time_implicit_task(endpoint, parallel, task, size, index, flags);
    if (MOSTLY(endpoint == ompt_scope_end)) {
        if (RARELY(plain.state == PLAIN_JOINED))
            plain.state = is_worker() ? PLAIN_IDLE : PLAIN_JOINED;
        else if (MOSTLY(self.left_out))
            self.left_out--;
        else
            change_task(endpoint, parallel, task, size, index, flags);
        return;
    }
    bool is_of_team = MOSTLY(parallel) && !RARELY(flags & ompt_task_initial);
    if (is_of_team && plain.state == PLAIN_IDLE)
        return begin_workers_task(endpoint, parallel, task, size, index, flags);
    if (MOSTLY(is_of_team && team_is_left_out(&parallel->value)) || self.left_out)
        self.left_out++;
    else if (is_of_team && plain.state == PLAIN_FORKED)
        begin_masters_task(endpoint, parallel, task, size, index, flags);
    else if (is_of_team && !plain.state && innermost(IDLE) && !tare_this_thread->budget.is_on)
        begin_workers_task(endpoint, parallel, task, size, index, flags);
    else
        change_task(endpoint, parallel, task, size, index, flags);
}

APART void change_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *task,
                       const void *address, const void *caller)
{
    settle();
    on_work(type, endpoint, task, address, caller);
}

void plain_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                ompt_data_t *task, uint64_t count, const void *address)
{
    if (MOSTLY(is_loop(type))) {
        /* Only a loop, since another construct may need the caller. */
        if (is_due_to_be_timed())
            return time_work(type, endpoint, parallel, task, count, address);
        if (MOSTLY(plain.state == PLAIN_IN_TASK && endpoint == ompt_scope_begin &&
                   (plain.inner = known_region(LOOP, address)))) {
            plain.state = PLAIN_IN_LOOP;
            self.latest_work = address; /* its end has another, or none */
            return inline_begin(KIND_OMP_WORK, plain.inner, clock_counter());
        }
        if (MOSTLY(plain.state == PLAIN_IN_LOOP && endpoint == ompt_scope_end)) {
            plain.state = PLAIN_IN_TASK;
            return inline_end(plain.inner, clock_counter());
        }
    }
    if (!self.left_out)
        change_work(type, endpoint, task, address, __builtin_return_address(0));
}

APART void change_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                       const ompt_data_t *parallel, ompt_data_t *task, const void *address)
{
    settle();
    on_wait(kind, endpoint, parallel, task, address);
}

APART void record_arrival(void)
{
    count_arrival(&plain.place, plain.inner);
}

HOT void arrive_at(tare_region_t barrier, enum plain_state state)
{
    plain.state = state;
    plain.inner = barrier;
    if (RARELY(plain.place.next.ordinal))
        return record_arrival();
    plain.place.next.ordinal = 1;
}

/* Any but a worker's last. */
APART void begin_named_barrier(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                               const ompt_data_t *parallel, ompt_data_t *task, const void *address)
{
    tare_region_t last = is_worker() ? 0 : companions[plain.region].join;
    tare_region_t region = last && address == plain.address ? last : known_region(BARRIER, address);

    if (RARELY(!region || !inline_begin_as(KIND_OMP_SYNC, region, region, clock_counter())))
        return change_wait(kind, endpoint, parallel, task, address);
    arrive_at(region, region == last ? PLAIN_IN_LAST_BARRIER : PLAIN_IN_BARRIER);
}

APART void begin_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                      const ompt_data_t *parallel, ompt_data_t *task, const void *address)
{
    if (RARELY(endpoint != ompt_scope_begin || wait_of(kind) != BARRIER))
        return change_wait(kind, endpoint, parallel, task, address);
    if (RARELY(address))
        return begin_named_barrier(kind, endpoint, parallel, task, address);
    if (RARELY(!is_worker() || !may_be_last_barrier(kind) ||
               !inline_begin_followed(clock_counter())))
        return change_wait(kind, endpoint, parallel, task, address);
    arrive_at(FOLLOWED_BARRIER, PLAIN_IN_LAST_BARRIER);
}

APART void end_last_barrier(void)
{
    plain.state = PLAIN_JOINED;
    if (MOSTLY(is_worker()))
        inline_leave(FOLLOWED_BARRIER, self.idle);
}

void plain_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                ompt_data_t *task, const void *address)
{
    if (is_due_to_be_timed())
        return time_wait(kind, endpoint, parallel, task, address);
    if (plain.state == PLAIN_IN_TASK)
        return begin_wait(kind, endpoint, parallel, task, address);
    if (plain.state == PLAIN_IN_LAST_BARRIER && !parallel && endpoint == ompt_scope_end)
        return end_last_barrier();
    if (MOSTLY(self.left_out))
        return;
    if (plain.state != PLAIN_IN_BARRIER || !parallel || endpoint != ompt_scope_end)
        return change_wait(kind, endpoint, parallel, task, address);
    plain.state = PLAIN_IN_TASK;
    inline_end(plain.inner, clock_counter());
}
