#include "adapters/ompt/work.h"

#include "adapters/ompt/fast_path.h"
#include "adapters/ompt/places.h"
#include "adapters/ompt/tasks.h"
#include "adapters/ompt/teams.h"

void on_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *task,
             const void *address, const void *caller)
{
    static const enum construct constructs[] = {
        [ompt_work_sections] = SECTIONS,   [ompt_work_single_executor] = SINGLE,
        [ompt_work_workshare] = WORKSHARE, [ompt_work_distribute] = DISTRIBUTE,
        [ompt_work_taskloop] = TASKLOOP,   [WORK_SCOPE] = SCOPE};
    enum construct construct = is_loop(type) ? LOOP : constructs[type];

    /* Under a budget this callback is often off, so work outside any team is never recorded. */
    if (type == ompt_work_single_other ||
        (!self.team.next.member.size && tare_this_thread->budget.is_on))
        return;
    end_unseen_parts(task);
    if (endpoint != ompt_scope_end) {
        if (construct == TASKLOOP && is_in_runtime(address))
            address = find_call_into_runtime();
        struct open_construct *open =
            stack_begin(construct, recorded_region(construct, address), 0);
        if (open)
            open->address = address;
    }
    /* GCC's code does not tell the runtime where a single ends. */
    if (endpoint != ompt_scope_begin || (construct == SINGLE && is_gcc_single(caller))) {
        const struct open_construct *ended = stack_end(construct, 0);
        self.latest_work = ended ? ended->address : NULL;
    }
}

void on_masked(ompt_scope_endpoint_t endpoint, UNUSED ompt_data_t *parallel,
               UNUSED ompt_data_t *task, const void *address)
{
    if (self.left_out_depth)
        return;
    uint64_t timed = timed_begin(ADAPTER_OMPT);
    leave_fast_path();
    if (endpoint == ompt_scope_begin)
        stack_begin(MASKED, recorded_region(MASKED, address), 0);
    else
        stack_end(MASKED, 0);
    timed_end(ADAPTER_OMPT, timed);
}

/* Of a sync region, only the wait is recorded: the rest is the body of a taskgroup, or nothing. */
void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, const ompt_data_t *parallel,
             ompt_data_t *task, const void *address)
{
    enum construct construct = construct_of_wait(kind);

    end_unseen_parts(task);
    if (construct == BARRIER && endpoint == ompt_scope_begin)
        begin_barrier(may_be_last_barrier(kind), address);
    else if (construct == BARRIER)
        end_barrier(!parallel);
    else if (endpoint == ompt_scope_begin)
        stack_begin(construct, recorded_region(construct, address), 0);
    else
        stack_end(construct, 0);
}

void on_lock_wanted(UNUSED ompt_mutex_t kind, UNUSED unsigned hint, UNUSED unsigned implementation,
                    UNUSED ompt_wait_id_t lock, const void *address)
{
    uint64_t timed = timed_begin(ADAPTER_OMPT);
    bool is_ignored = self.left_out_depth || tare_this_thread->budget.is_left_out ||
                      (address && address == self.ignored_lock);

    self.lock_wanted_ticks = is_ignored ? 0 : inline_now();
    timed_end(ADAPTER_OMPT, timed);
}

HOT enum construct construct_of_lock(ompt_mutex_t kind)
{
    if (kind == ompt_mutex_critical)
        return CRITICAL;
    if (kind == ompt_mutex_atomic)
        return ATOMIC;
    if (kind == ompt_mutex_ordered)
        return ORDERED;
    return LOCK;
}

/* The wait is recorded only now, since no callback follows a test that fails. */
void on_lock_taken(ompt_mutex_t kind, UNUSED ompt_wait_id_t lock, const void *address)
{
    if (!self.lock_wanted_ticks)
        return;
    uint64_t timed = timed_begin(ADAPTER_OMPT);
    uint64_t now = inline_now();
    leave_fast_path();
    tare_region_t region = recorded_region(construct_of_lock(kind), address);

    if (region) {
        inline_begin(KIND_OMP_SYNC, region, known_late(self.lock_wanted_ticks));
        inline_end(region, now);
    } else if (tare_this_thread->budget.is_on) {
        self.ignored_lock = address;
    }
    timed_end(ADAPTER_OMPT, timed);
}
