#include "timing/general.h"

#include <signal.h>
#include <sys/param.h>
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

/* Whether the probe that left `mark` in `probe_mode` will never go on; thread.h explains this.
 * Stacks grow downwards. */
static bool probe_was_abandoned(uintptr_t mark, uintptr_t stack_address)
{
    enum {
        LESS_THAN_A_SIGNAL_FRAME = 512
    };
    stack_t alternate;

    return mark > PROBE_OFF && !tare_is_on_spare_stack() &&
           stack_address + LESS_THAN_A_SIGNAL_FRAME > mark && sigaltstack(NULL, &alternate) == 0 &&
           !(alternate.ss_flags & SS_ONSTACK);
}

/* The top frame may be half filled or half accounted, so it is given up. */
static void recover(struct thread *thread)
{
    lose_event(LOST_TO_REENTRY);
    thread->polls.is_deferred = false;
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

struct thread *general_enter_slowly(uintptr_t stack_address)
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
        enum loss cause = region ? LOST_TO_MEMORY : LOST_TO_NAME;
        lose_event(cause);
        lose_event(cause); /* its end */
    }
    if (thread->traced)
        tracing_stalled(thread, since);
    return usage;
}

static bool has_room(struct thread *thread)
{
    if (thread->top < thread->limit || (!thread->excess && thread_grow_stack(thread)))
        return true;
    /* One frame stands for all the regions that find no room. */
    if (!thread->excess) {
        thread->top++;
        thread->top->key = FRAME_SENTINEL;
    }
    thread->excess++;
    lose_event(LOST_TO_DEPTH);
    return false;
}

void general_finish_begin(uint64_t now)
{
    struct thread *thread = tare_this_thread;
    struct frame *frame = thread->top;

    if (frame_writes_events(thread, frame))
        now = tracing_begin(thread, (tare_region_t)frame->key, now);
    if (thread->keeps_tallies && frame->tally)
        now = tally_begin(thread, frame, now);
    frame->start = now;
    general_leave(thread);
}

/* Counts a call of the region, and returns whether thinning leaves it out of the trace. Only a call
 * that a tally counts may be left out. */
static bool is_thinned_out(struct thread *thread, struct usage *usage)
{
    if (!usage->thinned || !tally_find(thread, usage))
        return false;
    return !thinning_keeps(usage->begun++);
}

static void begin(tare_region_t region, uint64_t ticks, bool may_defer)
{
    struct thread *thread = tare_this_thread;

    if (!has_room(thread)) {
        general_leave(thread);
        return;
    }
    struct usage *usage = general_usage(thread, region);
    struct frame *frame = thread->top + 1;
    if (!usage || switched_off(thread, usage->control_mask)) {
        if (usage)
            omission_note(thread, usage);
        frame->key = region | FRAME_SILENT;
        thread->top = frame;
        general_leave(thread);
        return;
    }
    bool left_out = is_thinned_out(thread, usage);
    if (left_out)
        omission_note(thread, usage);
    bool is_late = ticks && ticks == thread->late_ticks;
    bool reads = usage->reads && !is_late && counting_prepare(thread, usage);
    thread->polls.is_deferred = may_defer && !left_out && !reads && thread->traced;
    if (thread->polls.is_deferred && thread->writes_events)
        left_out = true; /* until polls_record_begin */
    if (thread->writes_events && !left_out)
        tracing_make_room(thread, reads ? reading_record_size(thread->readings->count) : 0);
    if (thread->keeps_tallies) {
        frame->tally = tally_find(thread, usage);
        if (!frame->tally && !thread->writes_events)
            tare_stream_count_lost(&thread->recording.stream);
    }
    frame->key = region | (left_out ? FRAME_UNTRACED : 0) | (reads ? FRAME_READS : 0);
    frame_fill(thread, frame, usage);
    frame_keep_totals(thread, frame);
    thread->top = frame;
    if (reads)
        ticks = readings_begin(thread, thread->readings->count);
    else if (!ticks)
        ticks = tare_clock_ticks();
    general_finish_begin(ticks);
}

void general_begin_entered(tare_region_t region, uint64_t ticks)
{
    begin(region, ticks, false);
}

void general_begin_deferred(tare_region_t region, uint64_t ticks)
{
    begin(region, ticks, true);
}

void general_begin(tare_region_t region, uint64_t ticks)
{
    if (general_enter())
        general_begin_entered(region, ticks);
}

static __attribute__((noinline)) void end_reading(struct thread *thread, const struct frame *frame,
                                                  uint64_t now)
{
    if (frame_writes_events(thread, frame))
        tracing_before_event(thread, now, reading_record_size(thread->readings->count));
    readings_end(thread, thread->readings->count, frame, now, true);
}

static void close_frame(struct thread *thread, const struct frame *frame, uint64_t now,
                        unsigned flags)
{
    if (frame->key & (FRAME_SILENT | FRAME_SENTINEL))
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
    now = MAX(now, earliest);
    if (frame_writes_events(thread, frame))
        now = tracing_end(thread, now, flags);
    if (thread->keeps_tallies && frame->tally) {
        now = tally_end(thread, frame, now);
        if (flags)
            frame->tally->unfinished++;
        tracing_upkeep(thread, now);
    }
    frame_account(thread, frame, now - frame->start);
    if (flags)
        usage->totals.cut_short++;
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
        thread->excess--;
        if (!thread->excess)
            thread->top--;
        lose_event(LOST_TO_DEPTH);
        return;
    }
    while (match > thread->bottom && (tare_region_t)match->key != region)
        match--;
    if (match == thread->bottom) {
        warn_of_lone_end(region);
        return;
    }
    if (!ticks && !(match->key & (FRAME_SILENT | FRAME_NO_TOTALS)) &&
        now < match->start + frame_children(thread, match))
        lose_event(LOST_TO_CLOCK);
    if (!ticks && thread->readings)
        thread->readings->ended_at = 0; /* even if the clock has not moved */
    for (; thread->top >= match; thread->top--)
        close_frame(thread, thread->top, now, thread->top == match ? 0 : END_FORCED);
}

void general_end_entered(tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    general_close(thread, region, ticks);
    general_leave(thread);
}

void general_end(tare_region_t region, uint64_t ticks)
{
    if (general_enter())
        general_end_entered(region, ticks);
}

void tare_prepare(tare_region_t region)
{
    enum {
        PAIR_SIZE = 96 /* bytes of a begin and an end, with stalls and the heads of readings */
    };
    struct thread *thread = general_enter();

    if (!thread)
        return;
    struct usage *usage = registry_get(region) ? general_usage(thread, region) : NULL;
    bool reads = usage && usage->reads && counting_prepare(thread, usage);

    if (usage && thread->keeps_tallies)
        tally_find(thread, usage);
    if (usage && thread->writes_events)
        tracing_make_room(
            thread, PAIR_SIZE + (reads ? 2 * reading_record_size(thread->readings->count) : 0));
    general_leave(thread);
}

void general_end_all(struct thread *thread)
{
    uint64_t now = tare_clock_ticks();

    if (thread->probe_mode > PROBE_OFF)
        recover(thread); /* a signal handler is leaving the thread or the process */
    if (thread->polls.is_deferred)
        polls_record_begin(thread);
    for (struct frame *frame = thread->top; frame > thread->bottom; frame--) {
        close_frame(thread, frame, now, END_UNFINISHED);
        frame->key |= FRAME_SILENT;
    }
    general_leave(thread);
}
