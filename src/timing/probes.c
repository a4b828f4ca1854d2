/* The hot path: tare_begin and tare_end. begin_in and end_in are written once, and compiled for
 * each mode with `mode` as a constant, so that a probe tests only what its mode needs. Whatever is
 * unusual goes to general.h, before anything has been changed. */
#include "base/clock.h"
#include "format/stream.h"
#include "timing/counting.h"
#include "timing/frames.h"
#include "timing/general.h"
#include "timing/omissions.h"
#include "timing/readings_inline.h"
#include "timing/tallies.h"
#include "timing/tracing.h"

HOT bool writes_events(enum probe_mode mode)
{
    return mode == PROBE_EVENTS || mode == PROBE_TOTALS_AND_EVENTS;
}

HOT bool keeps_totals(enum probe_mode mode)
{
    return mode == PROBE_TOTALS || mode == PROBE_TOTALS_AND_EVENTS;
}

static void begin_reading(tare_region_t region, uint64_t ticks);
static void end_reading(tare_region_t region, uint64_t ticks);

HOT bool has_room(const struct thread *thread, size_t reads)
{
    const struct tare_stream *stream = &thread->recording.stream;

    if (reads)
        return MOSTLY(stream->low - stream->cursor > (ptrdiff_t)reading_record_size(reads) / 4);
    return stream_has_room(stream);
}

/* `reads` is the number of counters. It is a constant 0 or 1 where it can be. */
HOT void begin_in(enum probe_mode mode, size_t reads, struct thread *thread, tare_region_t region,
                  uint64_t ticks)
{
    struct tare_stream *stream = &thread->recording.stream;

    probe_enter(thread);
    struct frame *frame = thread->top;
    struct usage **usages = reads ? thread->usages : thread->quick_usages;
    struct usage *usage = RARELY(region >= thread->usage_count) ? NULL : usages[region];
    if (RARELY(!usage || frame >= thread->limit)) {
        if (reads)
            general_begin_entered(region, ticks);
        else
            begin_reading(region, ticks); /* `quick_usages` lacks those that read counters */
        return;
    }
    frame++;
    if (RARELY(switched_off(thread, usage->control_mask))) {
        if (writes_events(mode) && omission_is_new(thread, usage)) {
            general_begin_entered(region, ticks);
            return;
        }
        frame->key = region | FRAME_SILENT;
        thread->top = frame;
        probe_leave(thread, mode);
        return;
    }
    if (writes_events(mode) && RARELY(!has_room(thread, reads))) {
        general_begin_entered(region, ticks);
        return;
    }
    if (mode == PROBE_TALLIES) {
        frame->tally = tally_cached(thread, usage);
        if (RARELY(!frame->tally)) {
            general_begin_entered(region, ticks);
            return;
        }
    }
    frame->key = region | (reads ? FRAME_READS : 0);
    frame_fill(thread, frame, usage);
    if (keeps_totals(mode))
        frame_keep_totals(thread, frame);
    thread->top = frame;

    uint64_t now;
    if (reads)
        now = readings_begin(thread, reads);
    else
        now = ticks ? ticks : clock_counter();
    if (writes_events(mode)) {
        if (RARELY(!stream_is_near(stream, now) || !usage->begin_word)) {
            general_finish_begin(now);
            return;
        }
        stream_put_word(stream, usage->begin_word, now);
    }
    if (mode == PROBE_TALLIES)
        now = tally_begin(thread, frame, now);
    frame->start = now;
    probe_leave(thread, mode);
}

HOT void end_in(enum probe_mode mode, size_t reads, struct thread *thread, tare_region_t region,
                uint64_t ticks)
{
    struct tare_stream *stream = &thread->recording.stream;

    probe_enter(thread);
    struct frame *frame = thread->top;
    if (!reads && RARELY(frame->key != region)) {
        if (frame->key == (region | FRAME_READS)) {
            end_reading(region, ticks);
            return;
        }
        if (frame->key != (region | FRAME_SILENT)) {
            general_end_entered(region, ticks);
            return;
        }
        thread->top = frame - 1;
        probe_leave(thread, mode);
        return;
    }

    uint64_t now = ticks ? ticks : clock_counter();
    if (keeps_totals(mode) &&
        RARELY((int64_t)(now - frame->start) < (int64_t)frame_children(thread, frame))) {
        general_end_entered(region, ticks);
        return;
    }
    /* The general mode also renews the file's anchor, which any long gap calls for. */
    if (writes_events(mode) && RARELY(!stream_is_near(stream, now) || !has_room(thread, reads))) {
        general_end_entered(region, now);
        return;
    }
    if (mode == PROBE_TALLIES && RARELY(now >= thread->upkeep_due || !frame->tally)) {
        general_end_entered(region, now);
        return;
    }
    if (reads)
        readings_end(thread, reads, frame, now, false);
    if (writes_events(mode))
        stream_put_end(stream, now);
    if (mode == PROBE_TALLIES)
        now = tally_end(thread, frame, now);
    if (keeps_totals(mode))
        frame_account(thread, frame, now - frame->start);
    else /* in case totals come to be wanted while outer regions are open */
        thread->covered = frame->covered + (now - frame->start);
    if (reads && keeps_totals(mode))
        readings_charge(thread);
    thread->top = frame - 1;
    probe_leave(thread, mode);
}

/* The begin of a region that reads counters, or that is new to this thread. A time that an adapter
 * gives may be late or shared with other events, which only the general mode handles. */
static __attribute__((noinline)) void begin_reading(tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;
    const struct usage *usage = region < thread->usage_count ? thread->usages[region] : NULL;

    if (RARELY(ticks || !usage || !counting_is_prepared(thread, usage))) {
        general_begin_entered(region, ticks);
        return;
    }
    if (thread->readings->count == 1)
        begin_in(thread->usual_mode, 1, thread, region, 0);
    else
        begin_in(thread->usual_mode, thread->readings->count, thread, region, 0);
}

static __attribute__((noinline)) void end_reading(tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    if (RARELY(ticks)) {
        general_end_entered(region, ticks);
        return;
    }
    if (thread->readings->count == 1)
        end_in(thread->usual_mode, 1, thread, region, 0);
    else
        end_in(thread->usual_mode, thread->readings->count, thread, region, 0);
}

HOT void probe_in(enum probe_mode mode, bool begins, struct thread *thread, tare_region_t region,
                  uint64_t ticks)
{
    if (begins)
        begin_in(mode, 0, thread, region, ticks);
    else
        end_in(mode, 0, thread, region, ticks);
}

static __attribute__((noinline)) void probe_fenced(bool begins, tare_region_t region,
                                                   uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    overlap_fence();
    if (thread->usual_mode == PROBE_EVENTS)
        probe_in(PROBE_EVENTS, begins, thread, region, ticks);
    else
        probe_in(PROBE_TOTALS_AND_EVENTS, begins, thread, region, ticks);
    probe_enter(thread);
    if (thread->overlap.fenced) {
        thread->overlap.fenced--;
        if (!thread->overlap.fenced)
            tracing_end_burst(thread);
    }
    general_leave(thread);
    overlap_fence();
}

/* Not inline, so that the other modes need not save the registers that these use. */
static __attribute__((noinline)) void begin_tallied(tare_region_t region, uint64_t ticks)
{
    begin_in(PROBE_TALLIES, 0, tare_this_thread, region, ticks);
}

static __attribute__((noinline)) void end_tallied(tare_region_t region, uint64_t ticks)
{
    end_in(PROBE_TALLIES, 0, tare_this_thread, region, ticks);
}

HOT void probe(bool begins, tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;
    uintptr_t mode = thread->probe_mode;

    if (!RARELY(mode != PROBE_TOTALS))
        probe_in(PROBE_TOTALS, begins, thread, region, ticks);
    else if (!RARELY(mode != PROBE_EVENTS))
        probe_in(PROBE_EVENTS, begins, thread, region, ticks);
    else if (mode == PROBE_TOTALS_AND_EVENTS)
        probe_in(PROBE_TOTALS_AND_EVENTS, begins, thread, region, ticks);
    else if (mode == PROBE_TALLIES && begins)
        begin_tallied(region, ticks);
    else if (mode == PROBE_TALLIES)
        end_tallied(region, ticks);
    else if (mode == PROBE_FENCED)
        probe_fenced(begins, region, ticks);
    else if (begins) /* also if another probe is under way */
        general_begin(region, ticks);
    else
        general_end(region, ticks);
}

#define PROBE __attribute__((hot, aligned(64)))

PROBE void tare_begin(tare_region_t region)
{
    probe(true, region, 0);
}

PROBE void tare_end(tare_region_t region)
{
    probe(false, region, 0);
}

/* Adapters write events themselves, by inline.h, so most of their calls are for tallies. */
PROBE void tare_begin_at(tare_region_t region, uint64_t ticks)
{
    if (tare_this_thread->probe_mode == PROBE_TALLIES) {
        begin_tallied(region, ticks);
        return;
    }
    probe(true, region, ticks);
}

PROBE void tare_end_at(tare_region_t region, uint64_t ticks)
{
    if (tare_this_thread->probe_mode == PROBE_TALLIES) {
        end_tallied(region, ticks);
        return;
    }
    probe(false, region, ticks);
}
