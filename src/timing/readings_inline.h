/* What a begin and an end do to read counters; readings.h has the state. It is inline because a
 * call would add a good part to its cost.
 *
 * Ownership: it allocates nothing.
 * Threads: the thread itself, inside a probe, also in a signal handler. */
#pragma once

#include <sys/param.h>

#include "base/clock.h"
#include "format/stream.h"
#include "timing/readings.h"
#include "timing/tracing.h"

HOT uint64_t ticks_now(const struct thread *thread)
{
    return MOSTLY(thread->usual_mode != PROBE_GENERAL) ? clock_counter() : tare_clock_ticks();
}

HOT struct reading_frame *outer_reading_frame(const struct readings *readings,
                                              const struct reading_frame *frame)
{
    return (char *)frame == readings->stack ? NULL : (void *)((char *)frame - readings->frame_size);
}

/* The fences keep the compiler from moving the reading outside the time in which a signal handler
 * sees the flag. */
HOT void set_busy(struct readings *readings, bool is_busy)
{
    atomic_signal_fence(memory_order_seq_cst);
    readings->is_busy = is_busy;
    atomic_signal_fence(memory_order_seq_cst);
}

HOT void read_values(struct readings *readings, enum counter_reading reading, uint64_t now)
{
    readings->is_flagged |=
        readings->read(readings->open, reading, now - readings->read_at > readings->long_gap,
                       readings->values, readings->statuses);
    readings->read_at = now;
}

HOT int64_t take_rise(struct readings *readings, size_t i)
{
    struct counter_state *counter = &readings->counters[i];
    int64_t rise = (int64_t)((uint64_t)readings->values[i] - (uint64_t)counter->previous);

    counter->previous = readings->values[i];
    counter->value += (uint64_t)rise;
    return rise;
}

/* Reads the counters. What has risen since the previous reading is added to the self value of the
 * innermost region that reads. */
HOT void take_reading(struct readings *readings, size_t count, enum counter_reading reading,
                      uint64_t now, bool is_late)
{
    readings->is_excluding = false;
    readings->spent += readings->unspent;
    readings->unspent = 0;
    read_values(readings, reading, now);
    if (RARELY(readings->is_flagged || is_late)) {
        readings_take_flagged(readings, is_late);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        int64_t rise = take_rise(readings, i);
        if (readings->top)
            readings->top->usage->counts[i]->self_rise += (uint64_t)rise;
    }
}

HOT bool fits_narrow_record(const struct readings *readings, size_t count)
{
    bool fits = !readings->is_flagged && !readings->has_unrecorded_status;

    for (size_t i = 0; i < count; i++) {
        uint64_t rise =
            (uint64_t)readings->counters[i].value - (uint64_t)readings->counters[i].recorded;
        fits &= rise <= INT32_MAX;
    }
    return fits;
}

/* Writes a TRACE_READING, for which there is room. A begin passes 0 as `now`, which is the time of
 * the latest record, so that its reading lies before it in the trace. */
HOT void record_reading(struct thread *thread, size_t count, uint64_t now, unsigned flags,
                        uint64_t ticks)
{
    struct readings *readings = thread->readings;
    struct tare_stream *stream = &thread->recording.stream;
    uint32_t *words = stream->cursor, cost = MIN(ticks, UINT32_MAX);

    now = MAX(now, stream->last);
    if (RARELY(!words || now - stream->last > UINT32_MAX || !fits_narrow_record(readings, count))) {
        readings_record_wide(thread, now, flags, cost);
        return;
    }
    words[1] = now - stream->last;
    uint32_t *payload = words + RECORD_HEAD_WORDS; /* a struct trace_reading */
    payload[0] = cost;
    for (size_t i = 0; i < count; i++) {
        payload[1 + i] =
            (uint64_t)readings->counters[i].value - (uint64_t)readings->counters[i].recorded;
        readings->counters[i].recorded = readings->counters[i].value;
    }
    stream->last = now;
    stream_publish(stream, stream_record_word(TRACE_READING, flags, 1 + count),
                   RECORD_HEAD_WORDS + 1 + count);
}

HOT bool frame_writes_events(const struct thread *thread, const struct frame *frame)
{
    return thread->writes_events && !(frame->key & FRAME_UNTRACED);
}

/* Returns the ticks of a begin's reading, which started at `since`, or was not timed if that is 0.
 *
 * Timing a quick reading adds a twentieth to it, so ends are never timed, and quick begins only now
 * and then. The others count as the lesser of the latest two, so that an interrupt counts once. */
HOT uint64_t find_cost(struct readings *readings, uint64_t since, uint64_t now)
{
    enum {
        QUICK_IN_LONG_GAP = 8 /* a reading is quick if so many fit in a `long_gap` */
    };

    if (!since) {
        readings->untimed--;
        return readings->usual_ticks;
    }
    readings->usual_ticks = MIN(now - since, readings->timed_ticks);
    readings->timed_ticks = now - since;
    if (readings->usual_ticks < readings->long_gap / QUICK_IN_LONG_GAP)
        readings->untimed = readings->untimed_max;
    return now - since;
}

HOT void note_cost(struct thread *thread, uint64_t ticks)
{
    struct readings *readings = thread->readings;

    readings->spent += ticks;
    readings->uncharged += 1000 * (ticks + readings->usual_ticks);
    if (RARELY(thread->top->usage->counts_in_budget) && thread->budget.is_on)
        readings_charge_budget(thread, 2 * ticks);
}

/* For the top frame, after counting_prepare. `count` is that of the counters, and there is room for
 * a record. Returns the time at which the region begins. */
HOT uint64_t readings_begin(struct thread *thread, size_t count)
{
    struct readings *readings = thread->readings;
    struct usage *usage = thread->top->usage;
    struct reading_frame *frame = next_reading_frame(readings);
    uint64_t since = readings->untimed ? 0 : ticks_now(thread);

    set_busy(readings, true);
    take_reading(readings, count, READ_AT_BEGIN, since, false);
    for (size_t i = 0; i < count; i++)
        frame->at[i] = (struct value_at_begin){readings->counters[i].value,
                                               readings->counters[i].latest_status};
    frame->usage = usage;
    frame->depth = thread->top - thread->bottom;
    frame->is_outermost = !usage->is_reading;
    frame->pairs = readings->pairs;
    frame->pair_ticks = readings->pair_ticks;
    readings->top = frame;
    usage->is_reading = true;
    readings->ended_at = 0;

    uint64_t now = frame->start = ticks_now(thread);
    uint64_t cost = find_cost(readings, since, now);
    note_cost(thread, cost);
    frame->spent = readings->spent;
    if (frame_writes_events(thread, thread->top))
        record_reading(thread, count, 0, 0, cost);
    else if (thread->writes_events)
        tracing_stalled(thread, now - cost);
    set_busy(readings, false);
    return now;
}

/* By how much the readings in this call have raised the counter: its own, and those inside it. */
HOT int64_t overhead_in(const struct readings *readings, const struct reading_frame *frame,
                        const struct counter_state *counter)
{
    int64_t own = counter->is_of_time ? (int64_t)readings->usual_ticks : 1;
    int64_t inside = (int64_t)(counter->is_of_time ? readings->pair_ticks - frame->pair_ticks
                                                   : readings->pairs - frame->pairs);

    return (int64_t)(counter->inner_cost * (double)own + counter->pair_cost * (double)inside);
}

HOT void count_call(const struct readings *readings, const struct reading_frame *frame, size_t i,
                    uint64_t now)
{
    const struct counter_state *counter = &readings->counters[i];
    struct trace_tally *tally = frame->usage->counts[i];
    unsigned status = frame->at[i].status | counter->latest_status;
    uint64_t ticks = now - frame->start;

    if (RARELY(status)) {
        tally->status |= status;
        if (status & COUNT_LACKS_RISE)
            return;
    }
    if (RARELY(!tally->first_ticks || frame->start < tally->first_ticks))
        tally->first_ticks = frame->start;
    tally->last_ticks = now;
    tally->calls++;
    if (RARELY(!frame->is_outermost))
        return;
    tally->rise += (uint64_t)counter->value - (uint64_t)frame->at[i].value;
    if (counter->is_of_thread)
        ticks -= MIN(readings->spent - frame->spent, ticks);
    tally->counted_ticks += ticks;
    if (counter->pair_cost > 0)
        tally->overhead += overhead_in(readings, frame, counter);
    if (RARELY(counter->renewal_ticks))
        tally->can_move =
            frame->usage->outermost_ticks >= counter->renewal_ticks * frame->usage->outermost_calls;
}

HOT void pop_reading(struct readings *readings)
{
    struct reading_frame *frame = readings->top;

    frame->usage->is_reading = !frame->is_outermost;
    readings->top = outer_reading_frame(readings, frame);
}

/* For the innermost frame that reads, which ends `now`. `may_have_given` says that the time may be
 * an adapter's and not the clock's. Then it may be late, and ends at one time share a reading. */
HOT void readings_end(struct thread *thread, size_t count, const struct frame *frame, uint64_t now,
                      bool may_have_given)
{
    struct readings *readings = thread->readings;
    bool is_late = may_have_given && now == thread->late_ticks;
    bool is_new = !may_have_given || now != readings->ended_at;
    uint64_t read_at = RARELY(is_late) ? ticks_now(thread) : now;

    set_busy(readings, true);
    if (MOSTLY(is_new)) {
        take_reading(readings, count, READ_AT_END, read_at, is_late);
        readings->unspent = readings->usual_ticks;
    }
    read_at = MAX(read_at, readings->top->start);
    if (MOSTLY(readings->top->is_outermost)) {
        readings->top->usage->outermost_calls++;
        readings->top->usage->outermost_ticks += read_at - readings->top->start;
    }
    for (size_t i = 0; i < count; i++)
        count_call(readings, readings->top, i, read_at);
    pop_reading(readings);
    readings->pairs++;
    readings->pair_ticks += readings->usual_ticks;
    readings->ended_at = now;
    set_busy(readings, false);
    if (frame_writes_events(thread, frame))
        record_reading(thread, count, now, READING_ENDS, is_new ? readings->usual_ticks : 0);
    else if (thread->writes_events && is_new)
        tracing_stalled(thread, read_at);
}

/* After readings_end and frame_account. Totals know their overhead only as a number of pairs of
 * probes, so the time of reading counts as the pairs that would take as long. */
HOT void readings_charge(struct thread *thread)
{
    struct readings *readings = thread->readings;

    if (plain_pair_milliticks) {
        thread->ends += readings->uncharged / plain_pair_milliticks;
        readings->uncharged %= plain_pair_milliticks;
    }
}
