#include "adapters/ompt/fast_path.h"

#include "adapters/ompt/places.h"
#include "adapters/ompt/teams.h"
#include "adapters/ompt/timed.h"
#include "adapters/ompt/work.h"
#include "adapters/ompt/work_switch.h"

/* For the target of a tail call. The compiler must also keep its parameters as they are: where they
 * are the callback's own, the call moves no register. */
#if __has_attribute(noipa)
#define OUT_OF_LINE static __attribute__((noipa))
#else
#define OUT_OF_LINE static __attribute__((noinline))
#endif

THREAD_LOCAL struct fast_thread fast;

HOT bool is_worker(void)
{
    return fast.position.followed;
}

static void push_task_and_inner(enum fast_state state)
{
    tare_region_t region = is_worker() ? FOLLOWED_TASK : construct_infos[fast.region].body;
    struct open_construct *task = stack_push(IMPLICIT_TASK, region);

    if (!task)
        return;
    task->outer_team = self.team;
    task->is_of_league = false;
    self.team = fast.position;
    if (state == FAST_IN_TASK)
        return;
    struct open_construct *inner = stack_push(state == FAST_IN_LOOP ? LOOP : BARRIER, fast.inner);
    if (inner)
        inner->address = self.latest_work;
    if (state == FAST_JOINED)
        self.joining = JOIN_DEFERRED;
}

void fast_path_push_constructs(void)
{
    enum fast_state state = fast.state;

    fast.state = NOT_FAST;
    if (state == FAST_IDLE)
        return;
    if (is_worker()) {
        self.depth--; /* its IDLE, which the fast path has left on the stack */
        if (state == FAST_JOINED) {
            self.joining = JOIN_LEFT;
            return;
        }
    } else {
        struct open_construct *parallel = stack_push(PARALLEL, fast.region);
        if (parallel)
            parallel->is_outermost = true;
    }
    if (state >= FAST_IN_TASK)
        push_task_and_inner(state);
}

/* As region_of_call, but 0 unless it is found at the first try. */
HOT tare_region_t known_region(enum construct construct, const void *address)
{
    return site_in_first_slot(site_key(SITE_OMPT + construct, (uintptr_t)address - 1)).region;
}

OUT_OF_LINE void general_parallel_begin(ompt_data_t *parallel, int flags, const void *address)
{
    leave_fast_path();
    on_parallel_begin(parallel, flags, address);
}

HOT void note_fork(ompt_data_t *parallel, uint64_t team)
{
    fast.position.next.member.team = team;
    parallel->value = team;
    fast.state = team ? FAST_FORKED : FAST_LEFT_OUT;
}

OUT_OF_LINE void fork_any_team(ompt_data_t *parallel, uint64_t now)
{
    static const struct team_position outside;

    note_fork(parallel, fork_team(fast.region, &outside, now));
    work_switch(parallel->value);
}

void fast_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                         unsigned threads, int flags, const void *address)
{
    if (is_due_to_be_timed()) {
        time_parallel_begin(task, frame, parallel, threads, flags, address);
        return;
    }
    tare_region_t region = known_region(PARALLEL, address);

    if (RARELY(!region || fast.state || self.depth || self.left_out_depth ||
               flags & ompt_parallel_league || tare_this_thread->probe_mode > PROBE_FENCED)) {
        general_parallel_begin(parallel, flags, address);
        return;
    }
    fast.position.followed = NULL;
    fast.region = region;
    fast.address = address;

    uint64_t now = clock_counter();
    if (MOSTLY(tare_this_thread->budget.is_on)) {
        if (!leave_out_next_team(construct_infos[region].body, now)) {
            fork_any_team(parallel, now);
            return;
        }
        note_fork(parallel, 0);
        begin_left_out(region, now);
        return;
    }
    uint64_t team = fork_next_team(region, now);
    if (RARELY(!team))
        fork_any_team(parallel, now);
    else
        note_fork(parallel, team);
}

OUT_OF_LINE void general_parallel_end(void)
{
    leave_fast_path();
    on_parallel_end();
}

OUT_OF_LINE void join_any_team(uint64_t now)
{
    note_join(&fast.position, false, now);
    end_team(fast.inner, construct_infos[fast.region].body, fast.region, now);
}

OUT_OF_LINE void join_team(void)
{
    if (RARELY(fast.state != FAST_JOINED || is_worker() ||
               tare_this_thread->probe_mode != PROBE_EVENTS)) {
        general_parallel_end();
        return;
    }
    uint64_t now = clock_counter();
    struct step step = {.kind = STEP_JOIN,
                        .region = fast.region,
                        .ending = {fast.inner, construct_infos[fast.region].body, fast.region}};

    fast.state = NOT_FAST;
    if (RARELY(!inline_step(&step, now)))
        join_any_team(now);
    else
        note_join(&fast.position, false, now);
}

void fast_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *address)
{
    if (is_due_to_be_timed()) {
        time_parallel_end(parallel, task, flags, address);
        return;
    }
    if (RARELY(fast.state != FAST_LEFT_OUT || tare_this_thread->probe_mode > PROBE_FENCED)) {
        join_team();
        return;
    }
    uint64_t now = clock_counter();
    fast.state = NOT_FAST;
    count_left_out_team(now);
    inline_end(fast.region, now);
}

OUT_OF_LINE void general_implicit_task(ompt_scope_endpoint_t endpoint, const ompt_data_t *parallel,
                                       UNUSED ompt_data_t *task, unsigned size, unsigned index,
                                       int flags)
{
    leave_fast_path();
    on_implicit_task(endpoint, parallel, size, index, flags);
}

OUT_OF_LINE void begin_masters_task(ompt_scope_endpoint_t endpoint, const ompt_data_t *parallel,
                                    ompt_data_t *task, unsigned size, unsigned index, int flags)
{
    struct step step = {
        .kind = STEP_START,
        .region = construct_infos[fast.region].body,
        .member = {.team = team_number(fast.position.next.member.team), .size = size}};

    if (RARELY(tare_this_thread->budget.is_on || !inline_step(&step, clock_counter()))) {
        general_implicit_task(endpoint, parallel, task, size, index, flags);
        return;
    }
    fast.position.next.member.size = size;
    fast.position.next.member.index = 0;
    fast.position.next.ordinal = 0;
    fast.state = FAST_IN_TASK;
}

OUT_OF_LINE void begin_workers_task(ompt_scope_endpoint_t endpoint, const ompt_data_t *parallel,
                                    ompt_data_t *task, unsigned size, unsigned index, int flags)
{
    struct openmp_member member = {.team = latest_teams.team, .size = size, .index = index};

    if (RARELY(!index || !may_follow(&parallel->value) ||
               !inline_follow(member, self.idle, clock_counter()))) {
        general_implicit_task(endpoint, parallel, task, size, index, flags);
        return;
    }
    fast.position.next = (struct openmp_arrival){.member = {.size = size, .index = index}};
    fast.position.followed = &parallel->value;
    fast.state = FAST_IN_TASK;
}

void fast_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                        unsigned size, unsigned index, int flags)
{
    if (is_due_to_be_timed()) {
        time_implicit_task(endpoint, parallel, task, size, index, flags);
        return;
    }
    if (MOSTLY(endpoint == ompt_scope_end)) {
        if (RARELY(fast.state == FAST_JOINED))
            fast.state = is_worker() ? FAST_IDLE : FAST_JOINED;
        else if (MOSTLY(self.left_out_depth))
            self.left_out_depth--;
        else
            general_implicit_task(endpoint, parallel, task, size, index, flags);
        return;
    }
    bool is_of_team = MOSTLY(parallel) && !RARELY(flags & ompt_task_initial);
    if (is_of_team && fast.state == FAST_IDLE) {
        begin_workers_task(endpoint, parallel, task, size, index, flags);
        return;
    }
    if (MOSTLY(is_of_team && team_is_left_out(&parallel->value)) || self.left_out_depth)
        self.left_out_depth++;
    else if (is_of_team && fast.state == FAST_FORKED)
        begin_masters_task(endpoint, parallel, task, size, index, flags);
    else if (is_of_team && !fast.state && stack_innermost(IDLE) && !tare_this_thread->budget.is_on)
        begin_workers_task(endpoint, parallel, task, size, index, flags);
    else
        general_implicit_task(endpoint, parallel, task, size, index, flags);
}

OUT_OF_LINE void general_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *task,
                              const void *address, const void *caller)
{
    leave_fast_path();
    on_work(type, endpoint, task, address, caller);
}

void fast_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
               ompt_data_t *task, uint64_t count, const void *address)
{
    if (MOSTLY(is_loop(type))) {
        /* Only loops are timed: that changes the return address, which other constructs need. */
        if (is_due_to_be_timed()) {
            time_work(type, endpoint, parallel, task, count, address);
            return;
        }
        if (MOSTLY(fast.state == FAST_IN_TASK && endpoint == ompt_scope_begin)) {
            fast.inner = known_region(LOOP, address);
            if (MOSTLY(fast.inner)) {
                fast.state = FAST_IN_LOOP;
                self.latest_work = address; /* its end has another, or none */
                inline_begin(KIND_OMP_WORK, fast.inner, clock_counter());
                return;
            }
        } else if (MOSTLY(fast.state == FAST_IN_LOOP && endpoint == ompt_scope_end)) {
            fast.state = FAST_IN_TASK;
            inline_end(fast.inner, clock_counter());
            return;
        }
    }
    if (!self.left_out_depth)
        general_work(type, endpoint, task, address, __builtin_return_address(0));
}

OUT_OF_LINE void general_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                              const ompt_data_t *parallel, ompt_data_t *task, const void *address)
{
    leave_fast_path();
    on_wait(kind, endpoint, parallel, task, address);
}

OUT_OF_LINE void record_arrival(void)
{
    count_arrival(&fast.position, fast.inner);
}

HOT void arrive_at(tare_region_t barrier, enum fast_state state)
{
    fast.state = state;
    fast.inner = barrier;
    /* A team's first barrier needs no record of its ordinal. */
    if (RARELY(fast.position.next.ordinal))
        record_arrival();
    else
        fast.position.next.ordinal = 1;
}

/* For a barrier that comes with an address, as all but a worker's last do. */
OUT_OF_LINE void begin_named_barrier(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                                     const ompt_data_t *parallel, ompt_data_t *task,
                                     const void *address)
{
    tare_region_t last = is_worker() ? 0 : construct_infos[fast.region].join;
    tare_region_t region = last && address == fast.address ? last : known_region(BARRIER, address);

    if (RARELY(!region || !inline_begin_as(KIND_OMP_SYNC, region, region, clock_counter())))
        general_wait(kind, endpoint, parallel, task, address);
    else
        arrive_at(region, region == last ? FAST_IN_LAST_BARRIER : FAST_IN_BARRIER);
}

OUT_OF_LINE void begin_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                            const ompt_data_t *parallel, ompt_data_t *task, const void *address)
{
    if (RARELY(endpoint != ompt_scope_begin || construct_of_wait(kind) != BARRIER)) {
        general_wait(kind, endpoint, parallel, task, address);
        return;
    }
    if (RARELY(address))
        begin_named_barrier(kind, endpoint, parallel, task, address);
    else if (RARELY(!is_worker() || !may_be_last_barrier(kind) ||
                    !inline_begin_followed(clock_counter())))
        general_wait(kind, endpoint, parallel, task, address);
    else
        arrive_at(FOLLOWED_BARRIER, FAST_IN_LAST_BARRIER);
}

OUT_OF_LINE void end_last_barrier(void)
{
    fast.state = FAST_JOINED;
    if (MOSTLY(is_worker()))
        inline_leave(FOLLOWED_BARRIER, self.idle);
}

/* The end of a team's last barrier is the one that comes with no `parallel`. */
void fast_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
               ompt_data_t *task, const void *address)
{
    if (is_due_to_be_timed()) {
        time_wait(kind, endpoint, parallel, task, address);
        return;
    }
    if (fast.state == FAST_IN_TASK) {
        begin_wait(kind, endpoint, parallel, task, address);
        return;
    }
    if (fast.state == FAST_IN_LAST_BARRIER && !parallel && endpoint == ompt_scope_end) {
        end_last_barrier();
        return;
    }
    if (MOSTLY(self.left_out_depth))
        return;
    if (fast.state != FAST_IN_BARRIER || !parallel || endpoint != ompt_scope_end) {
        general_wait(kind, endpoint, parallel, task, address);
        return;
    }
    fast.state = FAST_IN_TASK;
    inline_end(fast.inner, clock_counter());
}
