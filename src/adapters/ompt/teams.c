#include "adapters/ompt/teams.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/ompt/fast_path.h"
#include "adapters/ompt/places.h"
#include "adapters/ompt/work_switch.h"

enum {
    JOIN_DEPTH = 3 /* a parallel region, its implicit task and its last barrier */
};

void on_thread_begin(ompt_thread_t type, UNUSED ompt_data_t *thread)
{
    if (type != ompt_thread_worker) {
        work_switch_add_root();
        return;
    }
    stack_begin(THREAD, region_of_call(THREAD, NULL), 0);
    self.idle = region_of_call(IDLE, NULL);
    stack_begin(IDLE, self.idle, 0);
}

void on_thread_end(UNUSED ompt_data_t *thread)
{
    leave_fast_path();
    stack_end(THREAD, 0);
    set_own_log(0);
    free(self.open.items);
    memset(&self, 0, sizeof self);
}

void on_parallel_begin(ompt_data_t *parallel, int flags, const void *address)
{
    const struct open_construct *outer = stack_innermost(IMPLICIT_TASK);
    bool is_league = flags & ompt_parallel_league;

    parallel->value = 0;
    /* libomp wraps each team of a league in a region that the program does not have. */
    if (RARELY(outer && outer->is_of_league && !address)) {
        struct open_construct *wrapper = stack_push(PARALLEL, 0);
        if (wrapper)
            wrapper->is_outermost = false;
        return;
    }
    tare_region_t region = region_of_call(is_league ? TEAMS : PARALLEL, address);
    struct open_construct *open = stack_push(PARALLEL, region);
    if (RARELY(!open))
        return;
    open->is_outermost = !self.team.next.member.size && !self.left_out_depth && !is_league;
    if (RARELY(is_league))
        tare_slices_end();
    if (region)
        parallel->value =
            fork_team(region, self.left_out_depth || is_league ? NULL : &self.team, inline_now());
    if (open->is_outermost || is_league)
        work_switch(parallel->value);
}

void on_parallel_end(void)
{
    uint64_t now = inline_now();

    if (self.joining != JOIN_DEFERRED) {
        const struct open_construct *open = stack_end(PARALLEL, now);
        if (open && open->is_outermost && tare_this_thread->budget.is_on)
            tare_slices_join(0, now);
        return;
    }
    self.depth -= JOIN_DEPTH;
    const struct open_construct *parallel = &self.open.items[self.depth];
    const struct open_construct *task = parallel + 1;
    const struct open_construct *barrier = parallel + 2;

    self.joining = NOT_JOINING;
    note_join(&self.team, parallel->is_outermost, now);
    end_team(barrier->region, task->region, parallel->region, now);
    end_member_task(&self.team);
    self.team = task->outer_team;
}

static void begin_implicit_task(const ompt_data_t *parallel, unsigned size, unsigned index,
                                bool is_of_league)
{
    tare_region_t idle = stack_innermost(IDLE) ? self.idle : 0;

    /* Only a master reads the id here: for a worker that would be a cache miss. */
    if (!idle && !parallel->value)
        return;
    uint64_t now = inline_now();
    if (idle)
        self.depth--;
    struct open_construct *open = stack_push(IMPLICIT_TASK, 0);
    if (RARELY(!open))
        return;
    open->outer_team = self.team;
    open->is_of_league = is_of_league;
    open->region = begin_member_task(&self.team, &parallel->value, size, index, idle, now);
}

static void end_implicit_task(void)
{
    if (self.joining == JOIN_DEFERRED)
        return;
    bool has_left = self.joining == JOIN_LEFT;
    uint64_t ticks = self.join_ticks || has_left ? self.join_ticks : inline_now();
    const struct open_construct *task = stack_end(IMPLICIT_TASK, ticks);

    /* A master that has had no last barrier, as in a team of one, joins here. */
    if (task && !self.team.next.member.index && !self.join_ticks)
        note_join(&self.team, task > self.open.items && task[-1].is_outermost, ticks);
    self.join_ticks = 0;
    self.joining = NOT_JOINING;
    if (task) {
        end_member_task(&self.team);
        self.team = task->outer_team;
    }
    if (has_left)
        stack_push(IDLE, self.idle);
    else if (stack_innermost(THREAD))
        stack_begin(IDLE, self.idle, ticks);
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, const ompt_data_t *parallel, unsigned size,
                      unsigned index, int flags)
{
    if (endpoint == ompt_scope_end)
        end_implicit_task();
    else if (parallel)
        begin_implicit_task(parallel, size, index, flags & ompt_task_initial);
}

/* libomp gives workers no address for the last barrier, and its master that of the region. */
static bool is_last_barrier(const void *address)
{
    if (!address || self.team.followed)
        return !address;
    const struct construct_info *team = &construct_infos[team_region(self.team.next.member.team)];
    tare_region_t region = region_of_call(BARRIER, address);
    return region ? region == team->join : !team->address;
}

/* libomp gives no address for the barrier that ends a loop of GCC's, so the loop's serves. A body
 * that ends with a jump to a barrier leaves none either, and the region's serves, as on libgomp. */
static tare_region_t barrier_region(const void *address)
{
    if (!address)
        address = self.latest_work;
    tare_region_t region = address ? region_of_call(BARRIER, address) : 0;

    if (region)
        return region;
    if (!self.team.next.member.size)
        return region_of_call(BARRIER, NULL);
    return construct_infos[team_region(team_of(&self.team))].join;
}

void begin_barrier(bool may_be_last, const void *address)
{
    if (!self.team.next.member.size || !may_be_last || !is_last_barrier(address)) {
        tare_region_t region = within_budget(BARRIER, barrier_region(address));
        stack_begin(BARRIER, region, 0);
        arrive(&self.team, region);
        return;
    }
    struct open_construct *open = stack_push(BARRIER, 0);
    if (open) {
        open->region = begin_last_barrier(&self.team, inline_now());
        count_arrival(&self.team, open->region);
    }
}

/* Whether the top of the stack is as on_parallel_end needs it for JOIN_DEFERRED. */
HOT bool is_simple_join(void)
{
    if (self.depth < JOIN_DEPTH)
        return false;
    const struct open_construct *parallel = &self.open.items[self.depth - JOIN_DEPTH];
    const struct open_construct *task = parallel + 1;
    const struct open_construct *barrier = parallel + 2;

    return barrier->construct == BARRIER && task->construct == IMPLICIT_TASK &&
           !task->is_of_league && parallel->construct == PARALLEL && parallel->region;
}

/* inline_leave ends all the worker's regions in the team, so the stack must not end them again. */
HOT void leave_followed(void)
{
    const struct open_construct *barrier = stack_innermost(BARRIER);
    size_t depth = self.depth;

    inline_leave(barrier ? barrier->region : 0, self.idle);
    while (depth && self.open.items[depth - 1].construct != THREAD)
        self.open.items[--depth].region = 0;
    self.joining = JOIN_LEFT;
}

void end_barrier(bool is_join)
{
    struct openmp_member member = self.team.next.member;

    if (!is_join || !member.size) {
        stack_end(BARRIER, 0);
        depart(&self.team);
        return;
    }
    if (self.team.followed) {
        leave_followed();
    } else if (member.index) {
        uint64_t joined = team_join_time(member.team);
        self.join_ticks = known_late(joined ? joined : inline_now());
    } else if (is_simple_join()) {
        self.joining = JOIN_DEFERRED;
        return;
    } else {
        self.join_ticks = inline_now();
        note_join(&self.team, false, self.join_ticks);
    }
    stack_end(BARRIER, self.join_ticks);
}
