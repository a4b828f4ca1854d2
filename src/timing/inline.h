/* Probes that are compiled into an adapter, for its most frequent events. In PROBE_EVENTS they
 * write the trace themselves, with no call and no totals. In any other case they call libtare, or
 * return false so that the adapter does. The trace is the same either way.
 *
 * Ownership: they allocate nothing, and copy payloads.
 * Threads: each acts on the calling thread, also in a signal handler. */
#pragma once

#include "base/array.h"
#include "base/clock.h"
#include "format/teams.h"
#include "format/types.h"
#include "record/control.h"
#include "timing/adapter.h"
#include "timing/frames.h"

/* As tare_now. */
HOT uint64_t inline_now(void)
{
    return RARELY(tare_this_thread->probe_mode > PROBE_FENCED) ? tare_now() : clock_counter();
}

/* Returns `ticks`, and notes that events at this time are given afterwards. A counter that is read
 * for them has moved on meanwhile. */
HOT uint64_t known_late(uint64_t ticks)
{
    if (tare_this_thread->started)
        tare_this_thread->late_ticks = ticks;
    return ticks;
}

/* False for 0 too, which wraps round. */
HOT bool begins_in_one_word(const struct thread *thread, tare_region_t name)
{
    return MOSTLY(name - 1 < thread->inline_names);
}

HOT bool may_begin(const struct thread *thread, enum trace_kind kind)
{
    return MOSTLY(thread->top < thread->limit) && stream_has_room(&thread->recording.stream) &&
           !switched_off(thread, control_mask(kind));
}

/* Whether it has begun the region. `name` fits one word, and `kind` is the region's own. */
HOT bool inline_push(enum trace_kind kind, tare_region_t region, uint32_t name, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;
    struct tare_stream *stream = &thread->recording.stream;

    if (RARELY(thread->probe_mode != PROBE_EVENTS))
        return false;
    probe_enter(thread);
    if (RARELY(!stream_is_near(stream, ticks) || !may_begin(thread, kind))) {
        probe_leave(thread, PROBE_EVENTS);
        return false;
    }
    thread->top[1].key = region | FRAME_NO_TOTALS;
    thread->top++;
    stream_put_word(stream, stream_begin_word(name), ticks);
    probe_leave(thread, PROBE_EVENTS);
    return true;
}

/* The same for any name that the region is to have in the trace. */
HOT bool inline_begin_as(enum trace_kind kind, tare_region_t region, tare_region_t name,
                         uint64_t ticks)
{
    return !RARELY(!begins_in_one_word(tare_this_thread, name)) &&
           inline_push(kind, region, name, ticks);
}

/* As tare_begin_at. */
HOT void inline_begin(enum trace_kind kind, tare_region_t region, uint64_t ticks)
{
    if (RARELY(!inline_begin_as(kind, region, region, ticks)))
        tare_begin_at(region, ticks);
}

/* As tare_end_at. */
HOT void inline_end(tare_region_t region, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;
    struct tare_stream *stream = &thread->recording.stream;

    if (RARELY(thread->probe_mode != PROBE_EVENTS)) {
        tare_end_at(region, ticks);
        return;
    }
    probe_enter(thread);
    if (RARELY(!stream_is_near(stream, ticks) || !stream_has_room(stream) ||
               thread->top->key != (region | FRAME_NO_TOTALS))) {
        probe_leave(thread, PROBE_EVENTS);
        tare_end_at(region, ticks);
        return;
    }
    stream_put_end(stream, ticks);
    thread->top--;
    probe_leave(thread, PROBE_EVENTS);
}

/* Whether the innermost region is this one, and is in the trace. */
HOT bool inline_is_innermost(tare_region_t region)
{
    const struct thread *thread = tare_this_thread;

    return thread->writes_events && frame_is(thread->top, region);
}

/* For an op with no delta. Returns false if it has done nothing. */
HOT bool inline_op(enum trace_kind kind, enum trace_op op, uint32_t value)
{
    struct thread *thread = tare_this_thread;
    struct tare_stream *stream = &thread->recording.stream;

    if (RARELY(thread->probe_mode != PROBE_EVENTS))
        return false;
    probe_enter(thread);
    bool fits = stream_has_room(stream) && !switched_off(thread, control_mask(kind));
    if (!RARELY(!fits))
        stream_put_op(stream, op, value);
    probe_leave(thread, PROBE_EVENTS);
    return fits;
}

/* As the `ticks` of a record: read the clock. */
#define TICKS_NOW UINT64_MAX

/* The hot path of tare_emit, for a payload of whole words that is no larger than a collective's.
 * Returns false if it has done nothing. */
HOT bool inline_put(enum trace_kind kind, uint64_t ticks, unsigned type, unsigned flags,
                    const void *payload, size_t size)
{
    enum {
        SIZE_MAX_QUICK = 64
    };
    struct thread *thread = tare_this_thread;
    struct tare_stream *stream = &thread->recording.stream;
    uintptr_t mode = thread->probe_mode;

    if (RARELY((mode != PROBE_EVENTS && mode != PROBE_TOTALS_AND_EVENTS && mode != PROBE_FENCED) ||
               size > SIZE_MAX_QUICK || size % 4))
        return false;
    probe_enter(thread);
    if (!ticks)
        ticks = stream->last;
    else if (ticks == TICKS_NOW)
        ticks = clock_counter();
    bool quick =
        !switched_off(thread, control_mask(kind)) && stream_has_room(stream) &&
        stream_is_near(stream, ticks) &&
        (!is_type(type, NAMED_TYPES) || payload_word(payload, 0) <= thread->defined_names) &&
        (!is_type(type, SPAN_TYPES) || thread->recording.has_spans);
    if (!RARELY(!quick)) {
        uint32_t delta = ticks - stream->last;
        stream->last = ticks;
        stream_append(stream, delta, type, flags, payload, size / 4);
    }
    probe_leave(thread, mode);
    return quick;
}

/* As tare_emit. */
HOT bool inline_emit(enum trace_kind kind, uint64_t ticks, unsigned type, unsigned flags,
                     const void *payload, size_t size)
{
    uint32_t copy[REPEAT_WORDS_MAX]; /* so that the payload itself can stay in registers */

    if (!RARELY(!inline_put(kind, ticks, type, flags, payload, size)))
        return true;
    /* Returning its result directly makes GCC compile longer MPI wrappers. */
    if (tare_emit(kind, ticks, type, flags, memcpy(copy, payload, size), size))
        return true;
    return false;
}

/* The events that format/steps.h writes as one word. */
struct step {
    enum team_step kind;
    tare_region_t region;        /* that begins, or for STEP_JOIN the parallel region */
    tare_region_t ending[3];     /* from the innermost */
    struct openmp_member member; /* the team of STEP_FORK, and all of STEP_START */
};

HOT bool may_step(const struct thread *thread, const struct step *step)
{
    struct openmp_member latest = thread->recording.stream.member, member = step->member;

    if (!begins_in_one_word(thread, step->region) ||
        !(step->kind == STEP_JOIN ? stream_has_room(&thread->recording.stream)
                                  : may_begin(thread, KIND_OMP)))
        return false;
    if (step->kind <= STEP_START && RARELY(!latest.size || member.team != latest.team + 1))
        return false;
    if (step->kind == STEP_START &&
        RARELY(member.size != latest.size || member.index != latest.index))
        return false;
        /* The bottom frame matches no region. */
#pragma GCC unroll 3
    for (unsigned i = 0; i < COUNT_OF(step->ending); i++)
        if (i < step_ends(step->kind, latest) &&
            RARELY(!frame_is(thread->top - i, step->ending[i])))
            return false;
    return true;
}

HOT void take_step(struct thread *thread, const struct step *step, uint64_t ticks)
{
    struct tare_stream *stream = &thread->recording.stream;
    struct frame *top = thread->top - step_ends(step->kind, stream->member);

    if (step->kind != STEP_JOIN) {
        top++;
        top->key = step->region | FRAME_NO_TOTALS;
    }
    thread->top = top;
    stream_put_step(stream, step->kind, step->region, ticks);
}

/* Returns false if it has done nothing: the caller then gives the events one by one. */
HOT bool inline_step(const struct step *step, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    if (RARELY(thread->probe_mode != PROBE_EVENTS))
        return false;
    probe_enter(thread);
    bool fits = stream_may_step(&thread->recording.stream, ticks) && may_step(thread, step);
    if (!RARELY(!fits))
        take_step(thread, step, ticks);
    probe_leave(thread, PROBE_EVENTS);
    return fits;
}
