#include "timing/general.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/control.h"
#include "timing/losses.h"
#include "timing/tracing.h"

/* A handler that leaves by siglongjmp abandons the probe that it interrupted. A handler's probe
 * lies at least a signal frame deeper in the stack, or on the alternate one; this one does not. */
static bool probe_was_abandoned(uintptr_t occupant, uintptr_t stack_address)
{
    enum {
        LESS_THAN_A_SIGNAL_FRAME = 512
    };
    stack_t alternate;

    return occupant > LANE_CLOSED && !tare_is_aside() &&
           stack_address + LESS_THAN_A_SIGNAL_FRAME > occupant &&
           sigaltstack(NULL, &alternate) == 0 && !(alternate.ss_flags & SS_ONSTACK);
}

/* The top frame may be half filled or half accounted, so it is given up. */
static void recover(struct thread *thread)
{
    lose_event(LOST_TO_REENTRY);
    if (thread->top > thread->bottom)
        thread->top->key |= FRAME_SILENT;
    if (thread->traced)
        tracing_abandon(thread);
}

struct thread *general_admit(uintptr_t stack_address)
{
    struct thread *thread = tare_this_thread;

    if (thread->lane >= LANE_CLOSED) {
        if (!probe_was_abandoned(thread->lane, stack_address)) {
            lose_event(LOST_TO_REENTRY);
            return NULL;
        }
        recover(thread);
    }
    thread = thread_attach();
    if (!thread)
        lose_event(LOST_TO_MEMORY);
    return thread;
}

static struct usage *usage_of(struct thread *thread, tare_region_t handle)
{
    if (handle < thread->usage_count && thread->usages[handle])
        return thread->usages[handle];
    struct region *region = registry_get(handle);
    uint64_t since = tare_clock_ticks();
    struct usage *usage = region ? thread_add_usage(thread, region) : NULL;
    if (!usage) {
        lose_event(region ? LOST_TO_MEMORY : LOST_TO_NAME);
        lose_event(region ? LOST_TO_MEMORY : LOST_TO_NAME); /* its end */
    }
    if (thread->traced)
        tracing_stalled(thread, since);
    return usage;
}

static bool has_room(struct thread *thread)
{
    if (thread->top < thread->limit || (!thread->excess && thread_grow_stack(thread)))
        return true;
    if (!thread->excess++)
        (++thread->top)->key = FRAME_EDGE;
    lose_event(LOST_TO_DEPTH);
    return false;
}

void general_finish_begin(uint64_t now)
{
    struct thread *thread = tare_this_thread;
    struct frame *frame = thread->top;

    frame->start = thread->traced && !(frame->key & FRAME_UNTRACED)
                       ? tracing_begin(thread, (tare_region_t)frame->key, now)
                       : now;
    general_leave(thread);
}

void general_begin_occupied(tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    if (!has_room(thread))
        return general_leave(thread);
    struct usage *usage = usage_of(thread, region);
    struct frame *frame = thread->top + 1;
    if (!usage || switched_off(thread, usage->control_mask)) {
        frame->key = region | FRAME_SILENT;
        thread->top = frame;
        return general_leave(thread);
    }
    bool left_out = usage->thinned && !thinning_keeps(usage->begun++);
    if (thread->traced && !left_out)
        tracing_make_room(thread, 0);
    frame->key = region | (left_out ? FRAME_UNTRACED : 0);
    frame_fill(thread, frame, usage);
    thread->top = frame;
    general_finish_begin(ticks ? ticks : tare_clock_ticks());
}

void general_begin(tare_region_t region, uint64_t ticks)
{
    if (general_enter())
        general_begin_occupied(region, ticks);
}

static void close_frame(struct thread *thread, const struct frame *frame, uint64_t now,
                        unsigned flags)
{
    if (frame->key & (FRAME_SILENT | FRAME_EDGE))
        return;
    if (frame->key & FRAME_NO_TOTALS) {
        if (!(frame->key & FRAME_UNTRACED))
            tracing_end(thread, now, flags);
        return;
    }
    uint64_t earliest = frame->start + frame_children(thread, frame);
    struct usage *usage = frame->usage;

    now = now > earliest ? now : earliest;
    if (thread->traced && !(frame->key & FRAME_UNTRACED))
        now = tracing_end(thread, now, flags);
    frame_account(thread, frame, now - frame->start);
    usage->totals.cut_short += flags != 0;
    if (usage->tally) {
        usage->tally->calls = usage->totals.calls;
        usage->tally->total_ticks = usage->totals.total;
        usage->tally->self_ticks = usage->totals.self;
    }
}

static void warn_of_lone_end(tare_region_t handle)
{
    struct region *region = registry_get(handle);

    lose_event(region ? LOST_TO_LONE_END : LOST_TO_NAME);
    if (region && !__atomic_exchange_n(&region->warned, true, __ATOMIC_RELAXED))
        tare_log("thread %d ended region \"%s\", which is not open on it; the end is ignored. "
                 "For work that ends on another thread, use TARE_SPAN_BEGIN and TARE_SPAN_END",
                 gettid(), region->name);
}

static void end(struct thread *thread, tare_region_t region, uint64_t ticks)
{
    uint64_t now = ticks ? ticks : tare_clock_ticks();
    struct frame *match = thread->top;

    if (thread->excess) {
        thread->top -= --thread->excess == 0;
        return lose_event(LOST_TO_DEPTH);
    }
    while (match > thread->bottom && (tare_region_t)match->key != region)
        match--;
    if (match == thread->bottom)
        return warn_of_lone_end(region);
    if (!ticks && !(match->key & (FRAME_SILENT | FRAME_NO_TOTALS)) &&
        now < match->start + frame_children(thread, match))
        lose_event(LOST_TO_CLOCK);
    for (; thread->top >= match; thread->top--)
        close_frame(thread, thread->top, now, thread->top == match ? 0 : END_FORCED);
}

void general_end_occupied(tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    end(thread, region, ticks);
    general_leave(thread);
}

void general_end(tare_region_t region, uint64_t ticks)
{
    if (general_enter())
        general_end_occupied(region, ticks);
}

void general_end_all(struct thread *thread)
{
    uint64_t now = tare_clock_ticks();

    if (thread->lane > LANE_CLOSED)
        recover(thread); /* a signal handler is leaving the thread or the process */
    for (struct frame *frame = thread->top; frame > thread->bottom; frame--) {
        close_frame(thread, frame, now, END_UNFINISHED);
        frame->key |= FRAME_SILENT;
    }
    general_leave(thread);
}
