/* Events that exist only in a trace: spans, marks, values and the adapters' records. */
#include "base/clock.h"
#include "format/types.h"
#include "record/control.h"
#include "timing/general.h"
#include "timing/inline.h"
#include "timing/losses.h"
#include "timing/tallies.h"
#include "timing/tracing.h"

/* Records that events are being left out, once for each change of the control word, so that
 * analysis does not pair what lies on both sides of it. */
static void note_left_out(struct thread *thread, uint32_t control)
{
    if (thread->recording.noted_control == control)
        return;
    thread->recording.noted_control = control;
    tracing_put(thread, tare_clock_ticks(), TRACE_PAUSED, 0, NULL, 0);
}

/* As general_enter, but NULL for a thread that has no trace. */
HOT struct thread *enter_traced(void)
{
    struct thread *thread = tare_this_thread;

    if (thread->started && !thread->traced)
        return NULL;
    thread = general_enter();
    if (thread && !thread->traced) {
        general_leave(thread);
        return NULL;
    }
    return thread;
}

static void count_send(struct thread *thread, const struct trace_message *send)
{
    tally_send(thread, send->envelope.peer, send->bytes);
}

static bool put_generally(enum trace_kind kind, uint64_t ticks, unsigned type, unsigned flags,
                          const void *payload, size_t size)
{
    struct thread *thread = enter_traced();

    if (!thread)
        return false;
    uint32_t control = __atomic_load_n(thread->control, __ATOMIC_RELAXED);
    bool on = !(control & control_mask(kind));
    if (!thread->writes_events) {
        if (on && type == TRACE_MPI_SEND)
            count_send(thread, payload);
        general_leave(thread);
        return true;
    }
    if (on && is_type(type, NAMED_TYPES))
        tracing_define(thread, payload_word(payload, 0));
    if (on && is_type(type, SPAN_TYPES) && !thread->recording.has_spans) {
        tare_file_note_span(thread->recording.stream.file);
        thread->recording.has_spans = true;
    }
    if (on)
        tracing_put(thread, ticks == TICKS_NOW ? tare_clock_ticks() : ticks, type, flags, payload,
                    size);
    else if (type != TRACE_MARK && type != TRACE_VALUE)
        note_left_out(thread, control);
    general_leave(thread);
    return on;
}

HOT bool put(enum trace_kind kind, uint64_t ticks, unsigned type, unsigned flags,
             const void *payload, size_t size)
{
    if (inline_put(kind, ticks, type, flags, payload, size))
        return true;
    return put_generally(kind, ticks, type, flags, payload, size);
}

HOT void put_named(tare_region_t name, unsigned type, const void *payload, size_t size)
{
    const struct region *region = registry_get(name);

    if (region)
        put(region->kind, TICKS_NOW, type, 0, payload, size);
    else if (tare_is_traced())
        lose_event(LOST_TO_NAME);
}

void tare_span_begin(tare_region_t name, uint64_t id)
{
    put_named(name, TRACE_SPAN_BEGIN, &(struct trace_span){name, id}, sizeof(struct trace_span));
}

void tare_span_end(tare_region_t name, uint64_t id)
{
    put_named(name, TRACE_SPAN_END, &(struct trace_span){name, id}, sizeof(struct trace_span));
}

void tare_mark(tare_region_t name)
{
    put_named(name, TRACE_MARK, &name, sizeof name);
}

void tare_value(tare_region_t name, double value)
{
    put_named(name, TRACE_VALUE, &(struct trace_value){name, value}, sizeof(struct trace_value));
}

/* Each common size has its own code, with no loops. */
bool tare_emit(enum trace_kind kind, uint64_t ticks, unsigned type, unsigned flags,
               const void *payload, size_t size)
{
    switch (size) {
    case sizeof(uint32_t):
        return put(kind, ticks, type, flags, payload, sizeof(uint32_t));
    case sizeof(uint64_t):
        return put(kind, ticks, type, flags, payload, sizeof(uint64_t));
    case sizeof(struct openmp_member):
        return put(kind, ticks, type, flags, payload, sizeof(struct openmp_member));
    case sizeof(struct openmp_arrival):
        return put(kind, ticks, type, flags, payload, sizeof(struct openmp_arrival));
    case sizeof(struct trace_message):
        return put(kind, ticks, type, flags, payload, sizeof(struct trace_message));
    case sizeof(struct trace_collective):
        return put(kind, ticks, type, flags, payload, sizeof(struct trace_collective));
    default:
        return put(kind, ticks, type, flags, payload, size);
    }
}

void tare_stalled_since(uint64_t ticks)
{
    struct thread *thread = enter_traced();

    if (thread) {
        tracing_stalled(thread, ticks);
        general_leave(thread);
    }
}

uint64_t tare_unique_number(void)
{
    static _Atomic uint64_t latest;

    return ++latest;
}

/* Each thread draws from a block of its own. Only a signal handler can make the exchange fail. */
uint64_t tare_span_id(void)
{
    enum {
        BLOCK = 1 << 20
    };
    static _Atomic uint64_t blocks;
    static THREAD_LOCAL _Atomic uint64_t latest = BLOCK - 1;
    uint64_t previous = atomic_load_explicit(&latest, memory_order_relaxed), id;

    do {
        id = previous + 1;
        if (id % BLOCK == 0)
            id = ++blocks * BLOCK;
    } while (!atomic_compare_exchange_weak_explicit(&latest, &previous, id, memory_order_relaxed,
                                                    memory_order_relaxed));
    return id;
}
