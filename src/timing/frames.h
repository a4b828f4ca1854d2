/* What a begin and an end do to the stack and the totals, shared by every mode. */
#pragma once

#include "base/hot.h"
#include "timing/thread.h"

/* The fences keep the compiler from moving a probe's work out from between the two stores. */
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

HOT bool switched_off(const struct thread *thread, uint32_t mask)
{
    return RARELY(__atomic_load_n(thread->control, __ATOMIC_RELAXED) & mask);
}

/* Whether it is a frame of this region, and is in the trace. */
HOT bool frame_is(const struct frame *frame, tare_region_t region)
{
    return (frame->key & ~(FRAME_NO_TOTALS | FRAME_READS)) == region;
}

/* Leaves the start to the caller, whose last act it is. */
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

HOT uint64_t frame_children(const struct thread *thread, const struct frame *frame)
{
    return thread->covered - frame->covered;
}

/* `elapsed` is at least the children's time. */
HOT void frame_account(struct thread *thread, const struct frame *frame, uint64_t elapsed)
{
    struct totals *totals = &frame->usage->totals;

    totals->calls++;
    totals->self += elapsed - frame_children(thread, frame);
    totals->total = frame->total + elapsed;
    totals->probes = frame->probes + ++thread->ends;
    thread->covered = frame->covered + elapsed;
    if (RARELY(elapsed < totals->min))
        totals->min = elapsed;
    if (RARELY(elapsed > totals->max))
        totals->max = elapsed;
}
