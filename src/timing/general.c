#include "timing/general.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/control.h"
#include "timing/counting.h"
#include "timing/losses.h"
#include "timing/omissions.h"
#include "timing/readings_inline.h"
#include "timing/tallies.h"
#include "timing/tracing.h"

/* A handler that leaves by siglongjmp abandons the probe that it interrupted. A handler's probe
 * lies at least a signal frame deeper in the stack, or on the alternate one; this one does not. */
static bool probe_was_abandoned(uintptr_t occupant, uintptr_t stack_address)
{
    enum {
        LESS_THAN_A_SIGNAL_FRAME = 512
    };
    stack_t alternate;

    return occupant > PROBE_OFF && !tare_is_on_spare_stack() &&
           stack_address + LESS_THAN_A_SIGNAL_FRAME > occupant &&
           sigaltstack(NULL, &alternate) == 0 && !(alternate.ss_flags & SS_ONSTACK);
}

/* The top frame may be half filled or half accounted, so it is given up. */
static void recover(struct thread *thread)
{
    lose_event(LOST_TO_REENTRY);
    thread->polls.is_held = false;
    if (thread->readings)
        readings_abandon(thread);
    if (thread->top > thread->bottom)
        thread->top->key |= FRAME_SILENT;
    if (thread->running && running_frame(thread) >= thread->top) {
        running_frame(thread)->tally->unfinished++;
        tally_end(thread, running_frame(thread), 0);
    }
    if (thread->traced)
        tracing_abandon(thread);
}

struct thread *general_admit(uintptr_t stack_address)
{
    struct thread *thread = tare_this_thread;

    if (thread->probe_mode >= PROBE_OFF) {
        if (!probe_was_abandoned(thread->probe_mode, stack_address)) {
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

struct usage *general_usage(struct thread *thread, tare_region_t handle)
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

    if (is_recorded(thread, frame))
        now = tracing_begin(thread, (tare_region_t)frame->key, now);
    frame->start = thread->keeps_tallies && frame->tally ? tally_begin(thread, frame, now) : now;
    general_leave(thread);
}

static void begin(tare_region_t region, uint64_t ticks, bool may_hold)
{
    struct thread *thread = tare_this_thread;

    if (!has_room(thread))
        return general_leave(thread);
    struct usage *usage = general_usage(thread, region);
    struct frame *frame = thread->top + 1;
    if (!usage || switched_off(thread, usage->control_mask)) {
        if (usage)
            omission_note(thread, usage);
        frame->key = region | FRAME_SILENT;
        thread->top = frame;
        return general_leave(thread);
    }
    bool left_out = usage->thinned && tally_find(thread, usage) && !thinning_keeps(usage->begun++);
    if (left_out)
        omission_note(thread, usage);
    bool reads =
        usage->reads && !(ticks && ticks == thread->late_ticks) && counting_prepare(thread, usage);
    thread->polls.is_held = may_hold && !left_out && !reads && thread->traced;
    left_out |= thread->polls.is_held && thread->writes_events;
    if (thread->writes_events && !left_out)
        tracing_make_room(thread, reads ? reading_record_size(thread->readings->count) : 0);
    if (thread->keeps_tallies && !(frame->tally = tally_find(thread, usage)) &&
        !thread->writes_events)
        tare_stream_count_lost(&thread->recording.stream);
    frame->key = region | (left_out ? FRAME_UNTRACED : 0) | (reads ? FRAME_READS : 0);
    frame_fill(thread, frame, usage);
    frame_keep_totals(thread, frame);
    thread->top = frame;
    general_finish_begin(reads   ? readings_begin(thread, thread->readings->count)
                         : ticks ? ticks
                                 : tare_clock_ticks());
}

void general_begin_occupied(tare_region_t region, uint64_t ticks)
{
    begin(region, ticks, false);
}

void general_begin_held(tare_region_t region, uint64_t ticks)
{
    begin(region, ticks, true);
}

void general_begin(tare_region_t region, uint64_t ticks)
{
    if (general_enter())
        general_begin_occupied(region, ticks);
}

static __attribute__((noinline)) void end_reading(struct thread *thread, const struct frame *frame,
                                                  uint64_t now)
{
    if (is_recorded(thread, frame))
        tracing_before_event(thread, now, reading_record_size(thread->readings->count));
    readings_end(thread, thread->readings->count, frame, now, true);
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

    if (frame->key & FRAME_READS)
        end_reading(thread, frame, now);
    now = now > earliest ? now : earliest;
    if (is_recorded(thread, frame))
        now = tracing_end(thread, now, flags);
    if (thread->keeps_tallies && frame->tally) {
        now = tally_end(thread, frame, now);
        frame->tally->unfinished += flags != 0;
        tracing_upkeep(thread, now);
    }
    frame_account(thread, frame, now - frame->start);
    usage->totals.cut_short += flags != 0;
    if (frame->key & FRAME_READS)
        readings_charge(thread);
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

void general_close(struct thread *thread, tare_region_t region, uint64_t ticks)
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
    if (!ticks && thread->readings)
        thread->readings->ended_at = 0; /* even if the clock has not moved */
    for (; thread->top >= match; thread->top--)
        close_frame(thread, thread->top, now, thread->top == match ? 0 : END_FORCED);
}

void general_end_occupied(tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    general_close(thread, region, ticks);
    general_leave(thread);
}

void general_end(tare_region_t region, uint64_t ticks)
{
    if (general_enter())
        general_end_occupied(region, ticks);
}

void tare_prepare(tare_region_t region)
{
    enum {
        PAIR_SIZE = 96 /* with their stalls, and the heads of their readings */
    };
    struct thread *thread = general_enter();
    struct usage *usage = thread && registry_get(region) ? general_usage(thread, region) : NULL;
    bool reads = usage && usage->reads && counting_prepare(thread, usage);

    if (usage && thread->keeps_tallies)
        tally_find(thread, usage);
    if (usage && thread->writes_events)
        tracing_make_room(
            thread, PAIR_SIZE + (reads ? 2 * reading_record_size(thread->readings->count) : 0));
    if (thread)
        general_leave(thread);
}

void general_end_all(struct thread *thread)
{
    uint64_t now = tare_clock_ticks();

    if (thread->probe_mode > PROBE_OFF)
        recover(thread); /* a signal handler is leaving the thread or the process */
    if (thread->polls.is_held)
        polls_release(thread);
    for (struct frame *frame = thread->top; frame > thread->bottom; frame--) {
        close_frame(thread, frame, now, END_UNFINISHED);
        frame->key |= FRAME_SILENT;
    }
    general_leave(thread);
}
