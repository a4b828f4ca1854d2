#include "timing/polls.h"

#include <sys/param.h>

#include "base/array.h"
#include "base/clock.h"
#include "format/stream.h"
#include "timing/general.h"
#include "timing/tracing.h"

enum {
    GAP_PROBES = 16, /* a shorter time between two polls is mostly tare's, and counts as theirs */

    /* In microseconds. */
    BETWEEN_MAX = 1000, /* by how much a run may lie before the calls that it stands for */
    RUN_MAX = 100000,   /* so that a live reader sees it */
    POLL_MAX = 400000,  /* so that a run's ticks fit */
};

void polls_record_begin(struct thread *thread)
{
    struct frame *frame = thread->top;

    thread->polls.is_deferred = false;
    if (!thread->writes_events)
        return;
    tracing_define(thread, thread->polls.name);
    tracing_make_room(thread, 0);
    frame->key &= ~FRAME_UNTRACED;
    tracing_begin(thread, thread->polls.name, frame->start);
}

static bool follows_poll(const struct thread *thread)
{
    const struct polls *polls = &thread->polls;

    return polls->top == thread->top && polls->cursor == thread->recording.stream.cursor &&
           polls->ends == thread->ends;
}

void tare_poll_begin(tare_region_t region, tare_region_t caller, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    if (thread->started && !thread->traced) {
        tare_begin_at(region, ticks);
        return;
    }
    thread = general_enter();
    if (!thread)
        return;
    struct polls *polls = &thread->polls;
    if (RARELY(!polls->microsecond))
        polls->microsecond = (uint64_t)(1000 / tare_clock_ns_per_tick());
    if (!follows_poll(thread))
        polls->count = 0;
    else if (ticks - polls->end <=
             (uint64_t)GAP_PROBES * thread->overlap.cost.region_milliticks / 1000)
        ticks = polls->end;
    polls->name = caller ? caller : region;
    general_begin_deferred(region, ticks);
}

static struct trace_run *run_for(struct thread *thread, uint64_t begin, uint64_t end)
{
    struct polls *polls = &thread->polls;

    polls->between += begin - MIN(polls->end, begin);
    if (polls->between > BETWEEN_MAX * polls->microsecond ||
        end - polls->start > RUN_MAX * polls->microsecond)
        polls->count = 0;
    for (uint32_t i = 0; i < polls->count; i++)
        if (polls->runs[i]->name == polls->name)
            return polls->runs[i];
    if (polls->count == COUNT_OF(polls->runs) || thread->stall ||
        !stream_has_room(&thread->recording.stream))
        polls->count = 0;
    if (!polls->count) {
        polls->start = begin;
        polls->between = 0;
    }
    struct trace_run *run = tracing_start_run(thread, polls->start, polls->name);
    if (run)
        polls->runs[polls->count++] = run;
    return run;
}

/* False if the call needs a begin and an end of its own. */
static bool add_to_run(struct thread *thread, uint64_t end)
{
    uint64_t begin = thread->top->start;

    if (end - begin > POLL_MAX * thread->polls.microsecond)
        return false;
    struct trace_run *run = run_for(thread, begin, end);
    if (!run)
        return false;
    run->ticks += end - begin;
    run->calls++;
    return true;
}

void tare_poll_end(tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;
    struct polls *polls = &thread->polls;

    if (thread->probe_mode != PROBE_GENERAL || !polls->is_deferred) {
        tare_end_at(region, ticks);
        return;
    }
    probe_enter(thread);
    if (thread->writes_events && !add_to_run(thread, ticks))
        polls_record_begin(thread);
    polls->is_deferred = false;
    general_close(thread, region, ticks);
    polls->top = thread->top;
    polls->cursor = thread->recording.stream.cursor;
    polls->ends = thread->ends;
    polls->end = ticks;
    general_leave(thread);
}
