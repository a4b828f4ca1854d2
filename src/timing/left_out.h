/* Under a budget, most OpenMP teams are left out of the trace, one after the other. This does the
 * work of slices.h for those teams inside the adapter, with no call.
 *
 * Ownership: it allocates nothing.
 * Threads: only the master that has the slices. */
#pragma once

#include "record/control.h"
#include "timing/frames.h"

/* The first teams of a parallel region are, and so are teams that are long enough to afford it. */
HOT bool is_always_recorded(const struct usage *usage)
{
    const struct trace_tally *sampling = usage->sampling;

    return RARELY(sampling->calls < FIRST_TEAMS) ||
           RARELY(sampling->all_ticks > sampling->calls * usage->long_ticks);
}

/* Adds it to the exact sums of its parallel region, and returns its ticks. */
HOT uint64_t count_stretch(const struct stretch *stretch, uint32_t calls, uint64_t now)
{
    struct trace_tally *sampling = stretch->usage->sampling;
    uint64_t ticks = MOSTLY(now > stretch->start) ? now - stretch->start : 0;

    sampling->calls += calls;
    sampling->all_ticks += ticks;
    return ticks;
}

/* As tare_slices_fork, if the team is left out as the one before it was. Otherwise it does nothing,
 * and returns false. */
HOT bool leave_out_next_team(tare_region_t task, uint64_t now)
{
    struct thread *thread = tare_this_thread;
    struct slices *slices = &thread->slices;

    if (RARELY(!slices->is_leaving_out) || RARELY(slices->teams_in_slice % SLICE_LENGTH == 0) ||
        RARELY(atomic_load_explicit(&tare_slice.has_ended, memory_order_relaxed)) ||
        switched_off(thread, control_mask(KIND_OMP)) || RARELY(task >= thread->usage_count))
        return false;
    struct usage *usage = thread->usages[task];
    if (RARELY(!usage) || RARELY(!usage->sampling) || is_always_recorded(usage))
        return false;
    slices->teams_in_slice++;
    slices->teams.detail_probes += usage->detail_probes;
    slices->team.usage = usage;
    slices->team.start = now;
    return true;
}

/* As tare_slices_join, for a team that was left out. */
HOT void count_left_out_team(uint64_t now)
{
    struct stretch *team = &tare_this_thread->slices.team;

    if (MOSTLY(team->usage)) /* not in the child of a fork */
        count_stretch(team, 1, now);
    team->usage = NULL;
}
