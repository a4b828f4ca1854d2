/* The probes of PROBE_GENERAL, which handle every case and are slower for it: first uses, a full
 * stack, misuse, thinning, and clocks other than the counter. The hot path of probes.c hands over
 * to them. A `ticks` of 0 means now.
 *
 * Ownership: what they allocate lies in the thread's arena.
 * Threads: each acts on the calling thread, also in a signal handler. */
#pragma once

#include "timing/frames.h"

void general_begin(tare_region_t region, uint64_t ticks);
void general_end(tare_region_t region, uint64_t ticks);

/* For a probe that has called probe_enter or general_enter. Each ends with general_leave. */
void general_begin_entered(tare_region_t region, uint64_t ticks);
void general_end_entered(tare_region_t region, uint64_t ticks);
void general_begin_deferred(tare_region_t region, uint64_t ticks); /* see polls.h */
void general_finish_begin(uint64_t now); /* of the top frame, which lacks only its start */

/* The same, but these two leave general_leave to the caller. */
void general_close(struct thread *thread, tare_region_t region, uint64_t ticks);
struct usage *general_usage(struct thread *thread, tare_region_t handle); /* or NULL */

/* The rare cases of general_enter: a thread's first probe, or another probe under way. */
struct thread *general_enter_slowly(uintptr_t stack_address);

/* Starts a probe, and returns the calling thread; or NULL, and the event has been counted as
 * lost. */
HOT struct thread *general_enter(void)
{
    struct thread *thread = tare_this_thread;

    if (RARELY(thread->probe_mode >= PROBE_OFF || !thread->started))
        thread = general_enter_slowly((uintptr_t)__builtin_dwarf_cfa());
    if (thread)
        probe_enter(thread);
    if (thread && RARELY(thread->polls.is_deferred))
        polls_record_begin(thread);
    return thread;
}

/* Ends a probe. A stall or a deferred begin keeps the thread in PROBE_GENERAL until it is
 * recorded. */
HOT void general_leave(struct thread *thread)
{
    enum probe_mode mode;

    if (thread->stall || thread->polls.is_deferred)
        mode = PROBE_GENERAL;
    else if (thread->overlap.fenced)
        mode = PROBE_FENCED;
    else
        mode = thread->usual_mode;
    probe_leave(thread, mode);
}

/* Ends the calling thread's open regions as unfinished. Their own ends may still come. */
void general_end_all(struct thread *thread);
