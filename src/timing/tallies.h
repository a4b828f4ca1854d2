/* A tally is a sum that a thread keeps in the trace's file, for a summary or where events are
 * thinned. Each probe brings it up to date in place, so a killed process loses nothing.
 *
 * Ownership: tallies lie in the thread's chunks of the file, until its recording is closed.
 * Threads: the thread itself, inside a probe, also in a signal handler. */
#pragma once

#include <sys/param.h>

#include "base/hot.h"
#include "timing/thread.h"

/* The region's tally, if it is the one that the thread last used for it; else NULL. */
HOT struct trace_tally *tally_cached(const struct thread *thread, const struct usage *usage)
{
    struct trace_tally *tally = usage->tally;

    return tally && (MOSTLY(!usage->is_detail) || tally->sample == thread->budget.sample) ? tally
                                                                                          : NULL;
}

/* The region's tally, which it adds if need be. NULL if there is no room. */
struct trace_tally *tally_find(struct thread *thread, struct usage *usage);

/* Adds an entry to the thread's tallies, or returns NULL. */
struct trace_tally *tally_add(struct thread *thread, enum tally_type type, uint32_t name,
                              uint32_t sample);

void tally_send(struct thread *thread, int32_t peer, uint64_t bytes);

/* The innermost frame with a tally. Its self time is the one that runs. */
HOT struct frame *running_frame(const struct thread *thread)
{
    return thread->bottom + thread->running;
}

/* Notes that detail is being left out of the innermost region. */
HOT void tally_around_samples(const struct thread *thread)
{
    if (thread->running)
        running_frame(thread)->tally->around_samples = true;
}

/* Stops the frame's self time. Returns `now`, raised to the thread's latest time. */
HOT uint64_t tally_stop(const struct frame *frame, uint64_t now)
{
    struct trace_tally *tally = frame->tally;

    now = MAX(now, tally->latest);
    tally->self_ticks += (now - tally->latest) * frame->weight;
    tally->latest = now;
    tally->running = false;
    return now;
}

HOT void tally_run(struct trace_tally *tally, uint64_t now)
{
    tally->latest = now;
    tally->running = true;
}

/* `frame` has its tally. Returns the time of the begin. */
HOT uint64_t tally_begin(struct thread *thread, struct frame *frame, uint64_t now)
{
    const struct frame *outer = running_frame(thread);
    struct trace_tally *tally = frame->tally;

    now = tally_stop(outer, now);
    frame->outer = thread->running;
    frame->weight = RARELY(tally->sample) ? thread->budget.weight : 1;
    frame->is_outermost = !tally->open_since;
    if (RARELY(frame->weight > outer->weight))
        outer->tally->around_samples = true;
    tally->calls += frame->weight;
    if (MOSTLY(frame->is_outermost))
        tally->open_since = now;
    tally_run(tally, now);
    thread->running = frame - thread->bottom;
    return now;
}

/* Returns the time of the end. */
HOT uint64_t tally_end(struct thread *thread, const struct frame *frame, uint64_t now)
{
    struct trace_tally *tally = frame->tally;

    now = tally_stop(frame, now);
    uint64_t elapsed = now - frame->start;
    if (MOSTLY(frame->is_outermost)) {
        tally->open_since = 0;
        tally->total_ticks += elapsed * frame->weight;
    }
    if (RARELY(elapsed < tally->min_ticks))
        tally->min_ticks = elapsed;
    if (RARELY(elapsed > tally->max_ticks))
        tally->max_ticks = elapsed;
    thread->running = frame->outer;
    tally_run(running_frame(thread)->tally, now);
    return now;
}
