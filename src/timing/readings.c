#include "timing/readings.h"

#include <sys/param.h>

#include "base/clock.h"
#include "format/stream.h"
#include "timing/tracing.h"

HOT uint64_t ticks_now(const struct thread *thread)
{
    return MOSTLY(thread->home_lane != LANE_GENERAL) ? clock_counter() : tare_clock_ticks();
}

HOT struct reading_frame *outer_frame(const struct readings *readings,
                                      const struct reading_frame *frame)
{
    return (char *)frame == readings->stack ? NULL : (void *)((char *)frame - readings->frame_size);
}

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

/* A reset or a gap concerns every open region, and a reading with no value only its neighbours. */
static void take_flagged_rise(struct readings *readings, size_t i, unsigned status)
{
    struct counter_state *counter = &readings->counters[i];
    unsigned news = status & (TARE_WAS_RESET | READING_FOLLOWS_GAP);
    unsigned between = status | (counter->edge_status & READING_IS_VOID);
    int64_t rise = take_rise(readings, i);

    if (readings->top) {
        struct trace_tally *tally = readings->top->usage->counts[i];
        tally->self_status |= between;
        tally->self_rise += between & COUNT_LACKS_RISE ? 0 : (uint64_t)rise;
    }
    for (struct reading_frame *frame = readings->top; news && frame;
         frame = outer_frame(readings, frame))
        frame->at[i].status |= news;
    counter->news |= news;
    counter->edge_status = status & ~news;
    readings->has_news |= news != 0;
    readings->is_flagged |= counter->edge_status != 0;
}

/* A late reading still counts only its thread, but has seen too much of what others did. */
static __attribute__((noinline)) void take_flagged_rises(struct readings *readings, bool is_late)
{
    readings->is_flagged = false;
    for (size_t i = 0; i < readings->count; i++) {
        unsigned lateness =
            readings->counters[i].is_of_thread ? COUNT_LATE : COUNT_LATE | COUNT_PARTIAL;
        take_flagged_rise(readings, i, readings->statuses[i] | (is_late ? lateness : 0));
        readings->statuses[i] = 0;
    }
}

/* What has risen since the previous reading is the own part of the innermost region. */
HOT void take_reading(struct readings *readings, size_t count, enum counter_reading reading,
                      uint64_t now, bool is_late)
{
    readings->is_excluding = false;
    readings->spent += readings->unspent;
    readings->unspent = 0;
    read_values(readings, reading, now);
    if (RARELY(readings->is_flagged || is_late))
        return take_flagged_rises(readings, is_late);
    for (size_t i = 0; i < count; i++) {
        int64_t rise = take_rise(readings, i);
        if (readings->top)
            readings->top->usage->counts[i]->self_rise += (uint64_t)rise;
    }
}

static __attribute__((noinline)) void record_wide(struct thread *thread, uint64_t now,
                                                  unsigned flags, uint32_t ticks)
{
    struct readings *readings = thread->readings;
    size_t size = reading_record_size(readings);
    uint32_t *payload = stream_reserve(&thread->recording.stream, now, size);

    if (!payload)
        return;
    *payload = ticks;
    for (size_t i = 0; i < readings->count; i++) {
        struct counter_state *counter = &readings->counters[i];
        ((struct wide_rise *)(payload + 1))[i] =
            (struct wide_rise){(int64_t)((uint64_t)counter->value - (uint64_t)counter->recorded),
                               counter->edge_status | counter->news};
        counter->recorded = counter->value;
        counter->news = 0;
    }
    readings->has_news = false;
    stream_commit(&thread->recording.stream, TRACE_READING, flags | READING_WIDE, size);
}

HOT bool fits_narrow_record(const struct readings *readings, size_t count)
{
    bool fits = !readings->is_flagged && !readings->has_news;

    for (size_t i = 0; i < count; i++) {
        uint64_t rise =
            (uint64_t)readings->counters[i].value - (uint64_t)readings->counters[i].recorded;
        fits &= rise <= INT32_MAX;
    }
    return fits;
}

/* There is room. A begin's has the time of the latest record, so that it comes before the clock. */
HOT void record(struct thread *thread, size_t count, uint64_t now, unsigned flags, uint64_t ticks)
{
    struct readings *readings = thread->readings;
    struct tare_stream *stream = &thread->recording.stream;
    uint32_t *words = stream->cursor, cost = MIN(ticks, UINT32_MAX);

    now = MAX(now, stream->last);
    if (RARELY(!words || now - stream->last > UINT32_MAX || !fits_narrow_record(readings, count)))
        return record_wide(thread, now, flags, cost);
    words[1] = now - stream->last;
    words[2] = cost;
    for (size_t i = 0; i < count; i++) {
        words[3 + i] =
            (uint64_t)readings->counters[i].value - (uint64_t)readings->counters[i].recorded;
        readings->counters[i].recorded = readings->counters[i].value;
    }
    stream->last = now;
    stream_publish(stream, stream_record_word(TRACE_READING, flags, 1 + count), 3 + count);
}

HOT bool is_recorded(const struct thread *thread, const struct frame *frame)
{
    return thread->writes_events && !(frame->key & FRAME_UNTRACED);
}

/* As so many probes, which is how a budget counts. */
static void charge_budget(struct thread *thread, uint64_t ticks)
{
    uint64_t probes = MIN(1000 * ticks / MAX(thread->overlap.cost.region_milliticks, 1), 1 << 20);

    if (thread->budget.until_review >= 0)
        thread->budget.until_review -= (int32_t)probes;
    else
        thread->budget.probes += probes;
}

/* A clock read costs a twentieth of a quick reading, so only begins are timed, and of quick ones
 * only some. The lesser of the latest two stands for the rest, so an interruption counts once. */
HOT uint64_t find_cost(struct readings *readings, uint64_t since, uint64_t now)
{
    enum {
        QUICK_IN_LONG_GAP = 8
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
        charge_budget(thread, 2 * ticks);
}

HOT uint64_t begin(struct thread *thread, size_t count)
{
    struct readings *readings = thread->readings;
    struct usage *usage = thread->top->usage;
    struct reading_frame *frame = next_reading_frame(readings);
    uint64_t since = readings->untimed ? 0 : ticks_now(thread);

    set_busy(readings, true);
    take_reading(readings, count, READ_AT_BEGIN, since, false);
    for (size_t i = 0; i < count; i++)
        frame->at[i] =
            (struct value_at_begin){readings->counters[i].value, readings->counters[i].edge_status};
    frame->usage = usage;
    frame->depth = thread->top - thread->bottom;
    frame->is_outermost = !usage->is_reading;
    frame->pairs = readings->pairs;
    readings->top = frame;
    usage->is_reading = true;
    readings->ended_at = 0;

    uint64_t now = frame->start = ticks_now(thread);
    uint64_t cost = find_cost(readings, since, now);
    note_cost(thread, cost);
    frame->spent = readings->spent;
    if (is_recorded(thread, thread->top))
        record(thread, count, 0, 0, cost);
    else if (thread->writes_events)
        tracing_stalled(thread, now - cost);
    set_busy(readings, false);
    return now;
}

HOT void count_call(const struct readings *readings, const struct reading_frame *frame, size_t i,
                    uint64_t now)
{
    const struct counter_state *counter = &readings->counters[i];
    struct trace_tally *tally = frame->usage->counts[i];
    unsigned status = frame->at[i].status | counter->edge_status;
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
    tally->overhead += counter->inner_cost + (readings->pairs - frame->pairs) * counter->pair_cost;
    tally->counted_ticks +=
        ticks - (counter->is_of_thread ? MIN(readings->spent - frame->spent, ticks) : 0);
}

HOT void pop(struct readings *readings)
{
    struct reading_frame *frame = readings->top;

    frame->usage->is_reading = !frame->is_outermost;
    readings->top = outer_frame(readings, frame);
}

HOT void end(struct thread *thread, size_t count, const struct frame *frame, uint64_t now)
{
    struct readings *readings = thread->readings;
    bool is_late = now == thread->late_ticks, is_new = now != readings->ended_at;
    uint64_t read_at = RARELY(is_late) ? ticks_now(thread) : now;

    set_busy(readings, true);
    if (MOSTLY(is_new)) {
        take_reading(readings, count, READ_AT_END, read_at, is_late);
        readings->unspent = readings->usual_ticks;
    }
    for (size_t i = 0; i < count; i++)
        count_call(readings, readings->top, i, MAX(read_at, readings->top->start));
    pop(readings);
    readings->pairs++;
    readings->ended_at = now;
    set_busy(readings, false);
    if (is_recorded(thread, frame))
        record(thread, count, now, READING_ENDS, is_new ? readings->usual_ticks : 0);
    else if (thread->writes_events && is_new)
        tracing_stalled(thread, read_at);
}

/* With one counter, the loops are a good part of the work. */
uint64_t readings_begin(struct thread *thread)
{
    return thread->readings->count == 1 ? begin(thread, 1) : begin(thread, thread->readings->count);
}

void readings_end(struct thread *thread, const struct frame *frame, uint64_t now)
{
    if (thread->readings->count == 1)
        end(thread, 1, frame, now);
    else
        end(thread, thread->readings->count, frame, now);
}

void readings_charge(struct thread *thread)
{
    struct readings *readings = thread->readings;

    if (plain_pair_milliticks) {
        thread->ends += readings->uncharged / plain_pair_milliticks;
        readings->uncharged %= plain_pair_milliticks;
    }
}

void readings_abandon(struct thread *thread)
{
    struct readings *readings = thread->readings;

    readings->is_busy = readings->is_excluding = false;
    if (!readings->top || readings->top->depth < thread->top - thread->bottom)
        return;
    for (size_t i = 0; i < readings->count; i++)
        readings->top->usage->counts[i]->status |= COUNT_PARTIAL;
    pop(readings);
}

/* A probe in between, as of a signal handler, clears `is_excluding`, and then nothing is excluded.
 */
bool readings_exclude(bool starts)
{
    struct readings *readings = tare_this_thread->readings;

    if (!readings || !readings->top || readings->is_busy || readings->is_excluding == starts)
        return false;
    uint64_t now = tare_clock_ticks();
    readings->is_excluding = true;
    read_values(readings, READ_THREAD_SCOPE, now);
    for (size_t i = 0; readings->is_excluding && i < readings->count; i++) {
        if (starts)
            readings->before_exclusion[i] = readings->values[i];
        else
            readings->counters[i].previous += readings->values[i] - readings->before_exclusion[i];
    }
    readings->spent += starts ? 0 : now - readings->excluding_since;
    readings->excluding_since = now;
    readings->is_excluding &= starts;
    return true;
}
