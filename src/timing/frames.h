/* What a begin and an end do to the thread's stack of frames and to its totals, in every mode.
 * thread.h explains how probes mark `probe_mode`.
 *
 * Ownership: it allocates nothing.
 * Threads: the thread itself, also in a signal handler. Frames change only inside probe_enter and
 * probe_leave. */
#pragma once

#include "base/hot.h"
#include "timing/thread.h"

/* Marks a probe as under way, by the address of the calling function's stack frame. The fences here
 * and in probe_leave keep the compiler from moving the probe's work outside the two. */
HOT void probe_enter(struct thread *thread)
{
    thread->probe_mode = (uintptr_t)__builtin_dwarf_cfa();
    atomic_signal_fence(memory_order_seq_cst);
}

HOT void probe_leave(struct thread *thread, enum probe_mode mode)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread->probe_mode = mode;
}

/* Whether the control word has any of the bits of `mask`; see control_mask. */
HOT bool switched_off(const struct thread *thread, uint32_t mask)
{
    return RARELY(__atomic_load_n(thread->control, __ATOMIC_RELAXED) & mask);
}

/* Whether it is a frame of this region, and is in the trace. */
HOT bool frame_is(const struct frame *frame, tare_region_t region)
{
    return (frame->key & ~(FRAME_NO_TOTALS | FRAME_READS)) == region;
}

/* It does not set `start`: the caller reads the clock last, to keep its own work out of the
 * region. */
HOT void frame_fill(const struct thread *thread, struct frame *frame, struct usage *usage)
{
    frame->usage = usage;
    frame->covered = thread->covered;
}

HOT void frame_keep_totals(const struct thread *thread, struct frame *frame)
{
    frame->total = frame->usage->totals.total;
    frame->probes = frame->usage->totals.probes - thread->ends;
}

/* The ticks of the regions that have ended inside it. */
HOT uint64_t frame_children(const struct thread *thread, const struct frame *frame)
{
    return thread->covered - frame->covered;
}

/* Counts a call that has ended in the totals. `elapsed` is at least frame_children. */
HOT void frame_account(struct thread *thread, const struct frame *frame, uint64_t elapsed)
{
    struct totals *totals = &frame->usage->totals;

    totals->calls++;
    totals->self += elapsed - frame_children(thread, frame);
    totals->total = frame->total + elapsed;
    thread->ends++;
    totals->probes = frame->probes + thread->ends;
    thread->covered = frame->covered + elapsed;
    if (RARELY(elapsed < totals->min))
        totals->min = elapsed;
    if (RARELY(elapsed > totals->max))
        totals->max = elapsed;
}
