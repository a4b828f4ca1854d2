/* The hot path. Whatever is unusual goes to the general lane, before anything has been changed. */
#include "base/clock.h"
#include "format/stream.h"
#include "timing/frames.h"
#include "timing/general.h"
#include "timing/tracing.h"

HOT void begin_in(enum lane lane, struct thread *thread, tare_region_t region, uint64_t ticks)
{
    struct tare_stream *stream = &thread->recording.stream;

    lane_occupy(thread);
    struct frame *frame = thread->top;
    struct usage *usage = RARELY(region >= thread->usage_count) ? NULL : thread->usages[region];
    if (RARELY(!usage || frame >= thread->limit))
        return general_begin_occupied(region, ticks);
    frame++;
    if (RARELY(switched_off(thread, usage->control_mask))) {
        frame->key = region | FRAME_SILENT;
        thread->top = frame;
        return lane_leave(thread, lane);
    }
    if (lane == LANE_TRACED && RARELY(stream->cursor >= stream->low))
        return general_begin_occupied(region, ticks);
    frame->key = region;
    frame_fill(thread, frame, usage);
    thread->top = frame;

    uint64_t now = ticks ? ticks : clock_counter();
    if (lane == LANE_TRACED) {
        uint64_t delta = now - stream->last;
        if (RARELY(delta >> BEGIN_DELTA_BITS || !usage->begin_word))
            return general_finish_begin(now);
        stream->last = now;
        stream_publish(stream, usage->begin_word | delta, 1);
    }
    frame->start = now;
    lane_leave(thread, lane);
}

HOT void end_in(enum lane lane, struct thread *thread, tare_region_t region, uint64_t ticks)
{
    struct tare_stream *stream = &thread->recording.stream;

    lane_occupy(thread);
    struct frame *frame = thread->top;
    if (RARELY(frame->key != region)) {
        if (frame->key != (region | FRAME_SILENT))
            return general_end_occupied(region, ticks);
        thread->top = frame - 1;
        return lane_leave(thread, lane);
    }

    uint64_t now = ticks ? ticks : clock_counter();
    int64_t elapsed = (int64_t)(now - frame->start);
    if (RARELY(elapsed < (int64_t)frame_children(thread, frame)))
        return general_end_occupied(region, ticks);
    if (lane == LANE_TRACED) {
        uint64_t delta = now - stream->last;
        /* The general lane also renews the file's anchor, which any long gap calls for. */
        if (RARELY(delta >> BEGIN_DELTA_BITS || stream->cursor >= stream->low))
            return general_end_occupied(region, now);
        stream->last = now;
        stream_publish(stream, WORD_END | delta, 1);
    }
    frame_account(thread, frame, elapsed);
    thread->top = frame - 1;
    lane_leave(thread, lane);
}

static __attribute__((noinline)) void probe_fenced(bool begins, tare_region_t region,
                                                   uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    overlap_fence();
    if (begins)
        begin_in(LANE_TRACED, thread, region, ticks);
    else
        end_in(LANE_TRACED, thread, region, ticks);
    lane_occupy(thread);
    if (thread->overlap.fenced && --thread->overlap.fenced == 0)
        tracing_end_burst(thread);
    general_leave(thread);
    overlap_fence();
}

HOT void begin(tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;
    uintptr_t lane = thread->lane;

    if (!RARELY(lane != LANE_PLAIN))
        begin_in(LANE_PLAIN, thread, region, ticks);
    else if (lane == LANE_TRACED)
        begin_in(LANE_TRACED, thread, region, ticks);
    else if (lane == LANE_FENCED)
        probe_fenced(true, region, ticks);
    else
        general_begin(region, ticks);
}

HOT void end(tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;
    uintptr_t lane = thread->lane;

    if (!RARELY(lane != LANE_PLAIN))
        end_in(LANE_PLAIN, thread, region, ticks);
    else if (lane == LANE_TRACED)
        end_in(LANE_TRACED, thread, region, ticks);
    else if (lane == LANE_FENCED)
        probe_fenced(false, region, ticks);
    else
        general_end(region, ticks);
}

#define PROBE __attribute__((hot, aligned(64)))

PROBE void tare_begin(tare_region_t region)
{
    begin(region, 0);
}

PROBE void tare_end(tare_region_t region)
{
    end(region, 0);
}

PROBE void tare_begin_at(tare_region_t region, uint64_t ticks)
{
    begin(region, ticks);
}

PROBE void tare_end_at(tare_region_t region, uint64_t ticks)
{
    end(region, ticks);
}
