#include "timing/readings_inline.h"

/* A reset or a gap is lasting: it concerns every open region. A reading with no value concerns only
 * the rises just before and after it. */
static void take_flagged_rise(struct readings *readings, size_t i, unsigned status)
{
    struct counter_state *counter = &readings->counters[i];
    unsigned lasting = status & (TARE_WAS_RESET | READING_FOLLOWS_GAP);
    unsigned between = status | (counter->latest_status & READING_IS_VOID);
    int64_t rise = take_rise(readings, i);

    if (readings->top) {
        struct trace_tally *tally = readings->top->usage->counts[i];
        tally->self_status |= between;
        if (!(between & COUNT_LACKS_RISE))
            tally->self_rise += (uint64_t)rise;
    }
    for (struct reading_frame *frame = readings->top; lasting && frame;
         frame = outer_reading_frame(readings, frame))
        frame->at[i].status |= lasting;
    counter->unrecorded_status |= lasting;
    counter->latest_status = status & ~lasting;
    if (lasting)
        readings->has_unrecorded_status = true;
    if (counter->latest_status)
        readings->is_flagged = true;
}

/* If a reading is late, a thread's counter is still about right. Any other counter also has what
 * other threads did meanwhile. */
void readings_take_flagged(struct readings *readings, bool is_late)
{
    readings->is_flagged = false;
    for (size_t i = 0; i < readings->count; i++) {
        unsigned lateness =
            readings->counters[i].is_of_thread ? COUNT_LATE : COUNT_LATE | COUNT_PARTIAL;
        take_flagged_rise(readings, i, readings->statuses[i] | (is_late ? lateness : 0));
        readings->statuses[i] = 0;
    }
}

void readings_record_wide(struct thread *thread, uint64_t now, unsigned flags, uint32_t ticks)
{
    struct readings *readings = thread->readings;
    size_t size = reading_record_size(readings->count);
    uint32_t *payload = stream_reserve(&thread->recording.stream, now, size);

    if (!payload)
        return;
    *payload = ticks;
    for (size_t i = 0; i < readings->count; i++) {
        struct counter_state *counter = &readings->counters[i];
        ((struct wide_rise *)(payload + 1))[i] =
            (struct wide_rise){(int64_t)((uint64_t)counter->value - (uint64_t)counter->recorded),
                               counter->latest_status | counter->unrecorded_status};
        counter->recorded = counter->value;
        counter->unrecorded_status = 0;
    }
    readings->has_unrecorded_status = false;
    stream_commit(&thread->recording.stream, TRACE_READING, flags | READING_WIDE, size);
}

/* A budget counts in probes, so the ticks count as the probes that would take as long. */
void readings_charge_budget(struct thread *thread, uint64_t ticks)
{
    enum {
        PROBES_MAX = 1 << 20 /* so that `until_review` cannot overflow */
    };
    uint64_t probes =
        MIN(1000 * ticks / MAX(thread->overlap.cost.region_milliticks, 1), PROBES_MAX);

    if (thread->budget.until_review >= 0)
        thread->budget.until_review -= (int32_t)probes;
    else
        thread->budget.probes += probes;
}

void readings_abandon(struct thread *thread)
{
    struct readings *readings = thread->readings;

    readings->is_busy = readings->is_excluding = false;
    for (size_t i = 0; i < readings->count; i++)
        readings->counters[i].recorded = 0; /* its stream ends */
    if (!readings->top || readings->top->depth < thread->top - thread->bottom)
        return;
    for (size_t i = 0; i < readings->count; i++)
        readings->top->usage->counts[i]->status |= COUNT_PARTIAL;
    pop_reading(readings);
}

/* A probe between the two calls, as of a signal handler, clears `is_excluding`. Then nothing is
 * excluded. */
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
    if (!starts) {
        readings->spent += now - readings->excluding_since;
        readings->is_excluding = false;
    }
    readings->excluding_since = now;
    return true;
}
