/* The general mode: first uses, growth, misuse, thinning, and clocks other than the counter.
 * A `ticks` of 0 means now. */
#pragma once

#include "timing/frames.h"

void general_begin(tare_region_t region, uint64_t ticks);
void general_end(tare_region_t region, uint64_t ticks);

/* For a probe that has occupied the mode. Each leaves it. */
void general_begin_occupied(tare_region_t region, uint64_t ticks);
void general_end_occupied(tare_region_t region, uint64_t ticks);
void general_begin_held(tare_region_t region, uint64_t ticks); /* see polls.h */
void general_finish_begin(uint64_t now); /* of the top frame, which lacks only its start */

/* These do not leave it. */
void general_close(struct thread *thread, tare_region_t region, uint64_t ticks);
struct usage *general_usage(struct thread *thread, tare_region_t handle); /* or NULL */

struct thread *general_admit(uintptr_t stack_address);

/* The calling thread with its mode occupied; or NULL, and the event has been counted as lost. */
HOT struct thread *general_enter(void)
{
    struct thread *thread = tare_this_thread;

    if (RARELY(thread->probe_mode >= PROBE_OFF || !thread->started))
        thread = general_admit((uintptr_t)__builtin_dwarf_cfa());
    if (thread)
        probe_enter(thread);
    if (thread && RARELY(thread->polls.is_held))
        polls_release(thread);
    return thread;
}

/* A stall or a held begin keeps the thread in the general mode until it is recorded. */
HOT void general_leave(struct thread *thread)
{
    probe_leave(thread, thread->stall || thread->polls.is_held ? PROBE_GENERAL
                        : thread->overlap.fenced               ? PROBE_FENCED
                                                               : thread->usual_mode);
}

/* Ends the calling thread's open regions as unfinished. Their own ends may still come. */
void general_end_all(struct thread *thread);
