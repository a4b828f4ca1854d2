#include "adapters/ompt/plain.h"

#include "adapters/ompt/places.h"
#include "adapters/ompt/slices.h"
#include "adapters/ompt/teams.h"
#include "adapters/ompt/work.h"

#define LIKELY(condition) (!RARELY(!(condition)))
#define GENERAL static __attribute__((noinline))

THREAD_LOCAL struct plain plain;

void plain_settle(void)
{
    enum plain_state state = plain.state;
    struct open_construct *open;

    plain.state = NOT_PLAIN;
    if (plain.index && state == PLAIN_JOINED) {
        self.joining = JOIN_LEFT;
        self.depth--;
        return;
    }
    if (plain.index)
        self.depth--; /* its idling */
    else if ((open = push(PARALLEL, plain.region)))
        open->is_outermost = true;
    if (state == PLAIN_FORKED || !(open = push(IMPLICIT_TASK, plain.task)))
        return;
    open->outer_team = self.team;
    open->is_of_league = false;
    self.team = (struct team_place){
        {{plain.index ? 0 : plain.team, plain.size, plain.index}, state >= PLAIN_IN_BARRIER},
        .followed = plain.index ? plain.followed : NULL};
    if (state == PLAIN_IN_LOOP)
        push(LOOP, plain.loop);
    if (state >= PLAIN_IN_BARRIER)
        push(BARRIER, plain.barrier);
    if (state == PLAIN_JOINED)
        self.joining = JOIN_HELD;
}

HOT bool is_traced(void)
{
    return tare_this_thread->lane == LANE_TRACED;
}

HOT tare_region_t known_region(enum construct construct, const void *address)
{
    return site_at_home(site_key(SITE_OMPT + construct, (uintptr_t)address - 1)).region;
}

GENERAL void begin_parallel(ompt_data_t *parallel, int flags, const void *address)
{
    settle();
    on_parallel_begin(parallel, flags, address);
}

void plain_parallel_begin(UNUSED ompt_data_t *task, UNUSED const ompt_frame_t *frame,
                          ompt_data_t *parallel, UNUSED unsigned threads, int flags,
                          const void *address)
{
    static const struct team_place outside;
    tare_region_t region = known_region(PARALLEL, address);

    if (RARELY(!region || plain.state || self.depth || self.left_out ||
               flags & ompt_parallel_league))
        return begin_parallel(parallel, flags, address);
    plain.state = PLAIN_FORKED;
    plain.index = 0;
    plain.region = region;
    plain.address = address;
    parallel->value = plain.team = fork_team(region, &outside, inline_now());
    hear_of_work(plain.team);
}

GENERAL void end_parallel(void)
{
    settle();
    on_parallel_end();
}

void plain_parallel_end(UNUSED ompt_data_t *parallel, UNUSED ompt_data_t *task, UNUSED int flags,
                        UNUSED const void *address)
{
    if (LIKELY(plain.state == PLAIN_JOINED && !plain.index)) {
        uint64_t now = inline_now();
        plain.state = NOT_PLAIN;
        note_join(&(struct team_place){.next.member = {plain.team, plain.size, 0}}, false, now);
        end_team(plain.barrier, plain.task, plain.region, now);
    } else if (plain.state == PLAIN_FORKED && !plain.team) {
        uint64_t now = inline_now();
        plain.state = NOT_PLAIN;
        inline_end(plain.region, now);
        tare_slices_join(0, now);
    } else {
        end_parallel();
    }
}

GENERAL void change_task(ompt_scope_endpoint_t endpoint, const ompt_data_t *parallel, unsigned size,
                         unsigned index, int flags)
{
    settle();
    on_implicit_task(endpoint, parallel, size, index, flags);
}

HOT bool begin_masters_task(unsigned size)
{
    const struct companions *parts = &companions[plain.region];

    plain.size = size;
    plain.task = parts->body;
    plain.barrier = parts->join;
    return plain.state == PLAIN_FORKED &&
           inline_step(&(struct step){STEP_START, parts->body,
                                      .member = {team_number(plain.team), size, 0}},
                       clock_counter());
}

HOT bool begin_workers_task(const uint64_t *id, unsigned size, unsigned index)
{
    if (plain.state || !innermost(IDLE) || !may_follow(id) ||
        !inline_follow((struct openmp_member){team_memory.team, size, index}, self.idle,
                       clock_counter()))
        return false;
    plain.size = size;
    plain.index = index;
    plain.followed = id;
    plain.task = FOLLOWED_TASK;
    plain.barrier = FOLLOWED_BARRIER;
    return true;
}

static __attribute__((noinline)) void begin_task(const ompt_data_t *parallel, unsigned size,
                                                 unsigned index, int flags)
{
    if (RARELY(flags & ompt_task_initial || !is_traced() || tare_this_thread->budget.is_on ||
               !(index ? begin_workers_task(&parallel->value, size, index)
                       : begin_masters_task(size))))
        return change_task(ompt_scope_begin, parallel, size, index, flags);
    plain.state = PLAIN_IN_TASK;
}

void plain_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                         UNUSED ompt_data_t *task, unsigned size, unsigned index, int flags)
{
    if (endpoint != ompt_scope_end) {
        if (self.left_out ||
            (parallel && !(flags & ompt_task_initial) && team_is_left_out(&parallel->value)))
            self.left_out++;
        else
            begin_task(parallel, size, index, flags);
    } else if (self.left_out) {
        self.left_out--;
    } else if (LIKELY(plain.state == PLAIN_JOINED)) {
        plain.state = plain.index ? NOT_PLAIN : PLAIN_JOINED;
    } else {
        change_task(endpoint, parallel, size, index, flags);
    }
}

GENERAL void change_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *task,
                         const void *address, const void *caller)
{
    settle();
    on_work(type, endpoint, task, address, caller);
}

void plain_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, UNUSED ompt_data_t *parallel,
                ompt_data_t *task, UNUSED uint64_t count, const void *address)
{
    if (LIKELY(is_loop(type))) {
        if (plain.state == PLAIN_IN_LOOP && endpoint == ompt_scope_end) {
            plain.state = PLAIN_IN_TASK;
            return inline_end(plain.loop, clock_counter());
        }
        if (plain.state == PLAIN_IN_TASK && endpoint == ompt_scope_begin &&
            LIKELY(plain.loop = known_region(LOOP, address))) {
            plain.state = PLAIN_IN_LOOP;
            return inline_begin(KIND_OMP_WORK, plain.loop, clock_counter());
        }
    }
    if (!self.left_out)
        change_work(type, endpoint, task, address, __builtin_return_address(0));
}

GENERAL void change_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                         const ompt_data_t *parallel, ompt_data_t *task, const void *address)
{
    settle();
    on_wait(kind, endpoint, parallel, task, address);
}

void plain_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                ompt_data_t *task, const void *address)
{
    if (plain.state == PLAIN_IN_BARRIER && !parallel && endpoint == ompt_scope_end) {
        plain.state = PLAIN_JOINED;
        if (plain.index)
            inline_leave(FOLLOWED_BARRIER, self.idle);
        return;
    }
    if (plain.state == PLAIN_IN_TASK && endpoint == ompt_scope_begin && wait_of(kind) == BARRIER) {
        if (!plain.index && address == plain.address) {
            plain.state = PLAIN_IN_BARRIER;
            return inline_begin(KIND_OMP_SYNC, plain.barrier, clock_counter());
        }
        if (plain.index && !address && LIKELY(inline_begin_followed(clock_counter()))) {
            plain.state = PLAIN_IN_BARRIER;
            return;
        }
    }
    if (!self.left_out)
        change_wait(kind, endpoint, parallel, task, address);
}
