/* The hot path. Whatever is unusual goes to the general lane, before anything has been changed. */
#include "base/clock.h"
#include "format/stream.h"
#include "timing/counting.h"
#include "timing/frames.h"
#include "timing/general.h"
#include "timing/omissions.h"
#include "timing/readings_inline.h"
#include "timing/tallies.h"
#include "timing/tracing.h"

HOT bool writes_events(enum lane lane)
{
    return lane == LANE_TRACED || lane == LANE_BOTH;
}

HOT bool keeps_totals(enum lane lane)
{
    return lane == LANE_PLAIN || lane == LANE_BOTH;
}

static void begin_reading(tare_region_t region, uint64_t ticks);
static void end_reading(tare_region_t region, uint64_t ticks);

HOT bool has_room(const struct thread *thread, size_t reads)
{
    const struct tare_stream *stream = &thread->recording.stream;

    return reads ? MOSTLY(stream->low - stream->cursor > (ptrdiff_t)reading_record_size(reads) / 4)
                 : stream_has_room(stream);
}

/* `reads` is the number of counters. It is a constant 0 or 1 where it can be. */
HOT void begin_in(enum lane lane, size_t reads, struct thread *thread, tare_region_t region,
                  uint64_t ticks)
{
    struct tare_stream *stream = &thread->recording.stream;

    lane_occupy(thread);
    struct frame *frame = thread->top;
    struct usage **usages = reads ? thread->usages : thread->quick_usages;
    struct usage *usage = RARELY(region >= thread->usage_count) ? NULL : usages[region];
    if (RARELY(!usage || frame >= thread->limit))
        return (reads ? general_begin_occupied : begin_reading)(region, ticks);
    frame++;
    if (RARELY(switched_off(thread, usage->control_mask))) {
        if (writes_events(lane) && omission_is_new(thread, usage))
            return general_begin_occupied(region, ticks);
        frame->key = region | FRAME_SILENT;
        thread->top = frame;
        return lane_leave(thread, lane);
    }
    if (writes_events(lane) && RARELY(!has_room(thread, reads)))
        return general_begin_occupied(region, ticks);
    if (lane == LANE_TALLIED && RARELY(!(frame->tally = tally_at_hand(thread, usage))))
        return general_begin_occupied(region, ticks);
    frame->key = region | (reads ? FRAME_READS : 0);
    frame_fill(thread, frame, usage);
    if (keeps_totals(lane))
        frame_keep_totals(thread, frame);
    thread->top = frame;

    uint64_t now = reads ? readings_begin(thread, reads) : ticks ? ticks : clock_counter();
    if (writes_events(lane)) {
        if (RARELY(!stream_is_near(stream, now) || !usage->begin_word))
            return general_finish_begin(now);
        stream_put_word(stream, usage->begin_word, now);
    }
    frame->start = lane == LANE_TALLIED ? tally_begin(thread, frame, now) : now;
    lane_leave(thread, lane);
}

HOT void end_in(enum lane lane, size_t reads, struct thread *thread, tare_region_t region,
                uint64_t ticks)
{
    struct tare_stream *stream = &thread->recording.stream;

    lane_occupy(thread);
    struct frame *frame = thread->top;
    if (!reads && RARELY(frame->key != region)) {
        if (frame->key == (region | FRAME_READS))
            return end_reading(region, ticks);
        if (frame->key != (region | FRAME_SILENT))
            return general_end_occupied(region, ticks);
        thread->top = frame - 1;
        return lane_leave(thread, lane);
    }

    uint64_t now = ticks ? ticks : clock_counter();
    if (keeps_totals(lane) &&
        RARELY((int64_t)(now - frame->start) < (int64_t)frame_children(thread, frame)))
        return general_end_occupied(region, ticks);
    /* The general lane also renews the file's anchor, which any long gap calls for. */
    if (writes_events(lane) && RARELY(!stream_is_near(stream, now) || !has_room(thread, reads)))
        return general_end_occupied(region, now);
    if (lane == LANE_TALLIED && RARELY(now >= thread->upkeep_due || !frame->tally))
        return general_end_occupied(region, now);
    if (reads)
        readings_end(thread, reads, frame, now, false);
    if (writes_events(lane))
        stream_put_end(stream, now);
    if (lane == LANE_TALLIED)
        now = tally_end(thread, frame, now);
    if (keeps_totals(lane))
        frame_account(thread, frame, now - frame->start);
    else /* in case totals come to be wanted while outer regions are open */
        thread->covered = frame->covered + (now - frame->start);
    if (reads && keeps_totals(lane))
        readings_charge(thread);
    thread->top = frame - 1;
    lane_leave(thread, lane);
}

/* Also for a usage that is new. Times that are given may be late or shared, which only the general
 * lane knows about. */
static __attribute__((noinline)) void begin_reading(tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;
    const struct usage *usage = region < thread->usage_count ? thread->usages[region] : NULL;

    if (RARELY(ticks || !usage || !counting_is_prepared(thread, usage)))
        return general_begin_occupied(region, ticks);
    if (thread->readings->count == 1)
        begin_in(thread->home_lane, 1, thread, region, 0);
    else
        begin_in(thread->home_lane, thread->readings->count, thread, region, 0);
}

static __attribute__((noinline)) void end_reading(tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    if (RARELY(ticks))
        return general_end_occupied(region, ticks);
    if (thread->readings->count == 1)
        end_in(thread->home_lane, 1, thread, region, 0);
    else
        end_in(thread->home_lane, thread->readings->count, thread, region, 0);
}

HOT void probe_in(enum lane lane, bool begins, struct thread *thread, tare_region_t region,
                  uint64_t ticks)
{
    if (begins)
        begin_in(lane, 0, thread, region, ticks);
    else
        end_in(lane, 0, thread, region, ticks);
}

static __attribute__((noinline)) void probe_fenced(bool begins, tare_region_t region,
                                                   uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    overlap_fence();
    if (thread->home_lane == LANE_TRACED)
        probe_in(LANE_TRACED, begins, thread, region, ticks);
    else
        probe_in(LANE_BOTH, begins, thread, region, ticks);
    lane_occupy(thread);
    if (thread->overlap.fenced && --thread->overlap.fenced == 0)
        tracing_end_burst(thread);
    general_leave(thread);
    overlap_fence();
}

/* Apart, so that the other lanes save no registers. */
static __attribute__((noinline)) void begin_tallied(tare_region_t region, uint64_t ticks)
{
    begin_in(LANE_TALLIED, 0, tare_this_thread, region, ticks);
}

static __attribute__((noinline)) void end_tallied(tare_region_t region, uint64_t ticks)
{
    end_in(LANE_TALLIED, 0, tare_this_thread, region, ticks);
}

HOT void probe(bool begins, tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;
    uintptr_t lane = thread->lane;

    if (!RARELY(lane != LANE_PLAIN))
        probe_in(LANE_PLAIN, begins, thread, region, ticks);
    else if (!RARELY(lane != LANE_TRACED))
        probe_in(LANE_TRACED, begins, thread, region, ticks);
    else if (lane == LANE_BOTH)
        probe_in(LANE_BOTH, begins, thread, region, ticks);
    else if (lane == LANE_TALLIED)
        (begins ? begin_tallied : end_tallied)(region, ticks);
    else if (lane == LANE_FENCED)
        probe_fenced(begins, region, ticks);
    else
        (begins ? general_begin : general_end)(region, ticks);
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
    if (tare_this_thread->lane == LANE_TALLIED)
        return begin_tallied(region, ticks);
    probe(true, region, ticks);
}

PROBE void tare_end_at(tare_region_t region, uint64_t ticks)
{
    if (tare_this_thread->lane == LANE_TALLIED)
        return end_tallied(region, ticks);
    probe(false, region, ticks);
}
