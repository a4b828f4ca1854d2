/* A thread's sums in the file. Each probe brings them up to date, so a kill loses nothing. */
#pragma once

#include <sys/param.h>

#include "base/hot.h"
#include "timing/thread.h"

/* NULL unless it is the one that the thread last used for this region. */
HOT struct trace_tally *tally_at_hand(const struct thread *thread, const struct usage *usage)
{
    struct trace_tally *tally = usage->tally;

    return tally && (MOSTLY(!usage->is_detail) || tally->sample == thread->budget.sample) ? tally
                                                                                          : NULL;
}

/* Finds or adds it. NULL if there is no room. */
struct trace_tally *tally_find(struct thread *thread, struct usage *usage);

/* Adds an entry to the thread's tallies, or returns NULL. */
struct trace_tally *tally_add(struct thread *thread, enum tally_type type, uint32_t name,
                              uint32_t sample);

void tally_send(struct thread *thread, int32_t peer, uint64_t bytes);

HOT struct frame *running_frame(const struct thread *thread)
{
    return thread->bottom + thread->running;
}

/* Detail is being left out of the innermost region. */
HOT void tally_around_samples(const struct thread *thread)
{
    if (thread->running)
        running_frame(thread)->tally->around_samples = true;
}

/* Returns `now`, raised to the thread's latest time. */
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
    uint64_t elapsed = (now = tally_stop(frame, now)) - frame->start;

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
