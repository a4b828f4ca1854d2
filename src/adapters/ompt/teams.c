#include "adapters/ompt/teams.h"

#include <stdlib.h>

#include "adapters/ompt/places.h"
#include "adapters/ompt/plain.h"
#include "adapters/ompt/slices.h"

void on_thread_begin(ompt_thread_t type, UNUSED ompt_data_t *thread)
{
    if (type != ompt_thread_worker)
        return slices_add_root();
    enter(THREAD, name_here(THREAD, NULL), 0);
    enter(IDLE, self.idle = name_here(IDLE, NULL), 0);
}

void on_thread_end(UNUSED ompt_data_t *thread)
{
    settle();
    leave(THREAD, 0);
    change_log(0);
    free(self.open.items);
    memset(&self, 0, sizeof self);
}

void on_parallel_begin(ompt_data_t *parallel, int flags, const void *address)
{
    const struct open_construct *outer = innermost(IMPLICIT_TASK);
    bool is_league = flags & ompt_parallel_league;

    parallel->value = 0;
    /* libomp wraps each team of a league in a region that the program does not have. */
    if (RARELY(outer && outer->is_of_league && !address)) {
        if (push(PARALLEL, 0))
            innermost(PARALLEL)->is_outermost = false;
        return;
    }
    tare_region_t region = name_here(is_league ? TEAMS : PARALLEL, address);
    struct open_construct *open = push(PARALLEL, region);
    if (RARELY(!open))
        return;
    open->is_outermost = !self.team.next.member.size && !self.left_out && !is_league;
    if (RARELY(is_league))
        tare_slices_end();
    if (region)
        parallel->value =
            fork_team(region, self.left_out || is_league ? NULL : &self.team, inline_now());
    if (open->is_outermost || is_league)
        hear_of_work(parallel->value);
}

void on_parallel_end(void)
{
    uint64_t now = inline_now();

    if (self.joining != JOIN_HELD) {
        const struct open_construct *open = leave(PARALLEL, now);
        if (open && open->is_outermost && tare_this_thread->budget.is_on)
            tare_slices_join(0, now);
        return;
    }
    const struct open_construct *open = &self.open.items[self.depth -= 3];
    self.joining = NOT_JOINING;
    note_join(&self.team, open->is_outermost, now);
    end_team(open[2].region, open[1].region, open->region, now);
    end_part(&self.team);
    self.team = open[1].outer_team;
}

static void begin_implicit_task(const ompt_data_t *parallel, unsigned size, unsigned index,
                                bool is_of_league)
{
    tare_region_t idle = innermost(IDLE) ? self.idle : 0;

    /* A worker must not read it, since its master has just written it. */
    if (!idle && !parallel->value)
        return;
    uint64_t now = inline_now();
    self.depth -= idle != 0;
    struct open_construct *open = push(IMPLICIT_TASK, 0);
    if (RARELY(!open))
        return;
    open->outer_team = self.team;
    open->is_of_league = is_of_league;
    open->region = begin_part(&self.team, &parallel->value, size, index, idle, now);
}

static void end_implicit_task(void)
{
    if (self.joining == JOIN_HELD)
        return;
    bool has_left = self.joining == JOIN_LEFT;
    uint64_t ticks = self.latest || has_left ? self.latest : inline_now();
    const struct open_construct *task = leave(IMPLICIT_TASK, ticks);

    if (task && !self.team.next.member.index && !self.latest)
        note_join(&self.team, task > self.open.items && task[-1].is_outermost, ticks);
    self.latest = 0;
    self.joining = NOT_JOINING;
    if (task) {
        end_part(&self.team);
        self.team = task->outer_team;
    }
    if (has_left)
        push(IDLE, self.idle);
    else if (innermost(THREAD))
        enter(IDLE, self.idle, ticks);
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
    const struct companions *team = &companions[team_region(self.team.next.member.team)];
    tare_region_t region = name_here(BARRIER, address);
    return region ? region == team->join : !team->address;
}

/* libomp gives no address for the barrier that ends a loop of GCC's, so the loop's serves. A body
 * that ends with a jump to a barrier leaves none either, and the region's serves, as on libgomp. */
static tare_region_t name_barrier(const void *address)
{
    address = address ? address : self.latest_work;
    tare_region_t region = address ? name_here(BARRIER, address) : 0;

    if (region)
        return region;
    return self.team.next.member.size ? companions[team_region(team_of(&self.team))].join
                                      : name_here(BARRIER, NULL);
}

void begin_barrier(bool may_be_last, const void *address)
{
    if (!self.team.next.member.size || !may_be_last || !is_last_barrier(address)) {
        tare_region_t region = within_budget(BARRIER, name_barrier(address));
        enter(BARRIER, region, 0);
        return arrive(&self.team, region);
    }
    struct open_construct *open = push(BARRIER, 0);
    if (open)
        count_arrival(&self.team, open->region = begin_last_barrier(&self.team, inline_now()));
}

HOT bool is_plain_join(void)
{
    const struct open_construct *open = &self.open.items[self.depth - 1];

    return self.depth >= 3 && open->construct == BARRIER && open[-1].construct == IMPLICIT_TASK &&
           !open[-1].is_of_league && open[-2].construct == PARALLEL && open[-2].region;
}

HOT void leave_followed(void)
{
    const struct open_construct *barrier = innermost(BARRIER);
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
        leave(BARRIER, 0);
        return depart(&self.team);
    }
    if (self.team.followed) {
        leave_followed();
    } else if (member.index) {
        self.latest = team_join_time(member.team);
        self.latest = known_late(self.latest ? self.latest : inline_now());
    } else if (is_plain_join()) {
        self.joining = JOIN_HELD;
        return;
    } else {
        note_join(&self.team, false, self.latest = inline_now());
    }
    leave(BARRIER, self.latest);
}
