/* What recording cost one thread, event by event, by the costs that the trace has stored. */
#pragma once

#include "analysis/pass.h"
#include "format/repeats.h"

/* All zero but for `ns_per_tick`. */
struct ledger {
    double ns_per_tick;
    double region, record, clock; /* ns */
    int64_t clock_read;           /* the time of the latest */
};

/* The ns that tare used just before this event: in a stall, or for the calls of a run. */
static inline double ledger_spent(const struct ledger *ledger, const struct trace_event *event)
{
    uint64_t calls;

    if (event->type == TRACE_CALLS && PAYLOAD(event, &calls))
        return 2 * ledger->region * ((double)calls - 1);
    return event->type == TRACE_STALL ? (double)event->duration : 0;
}

/* The ns that a TRACE_READING has taken: after its time, and before the thread's next. */
static inline double ledger_reading(const struct ledger *ledger, const struct trace_event *event)
{
    return event->type == TRACE_READING ? payload_word(event->payload, 0) * ledger->ns_per_tick : 0;
}

/* The ns that recording this event added after its time. */
static inline double ledger_charge(struct ledger *ledger, const struct trace_event *event)
{
    struct trace_cost cost;
    double ns = ledger->region;

    if (event->type == TRACE_COST && PAYLOAD(event, &cost)) {
        ledger->region = cost.region_milliticks * ledger->ns_per_tick / 1000;
        ledger->record = cost.record_milliticks * ledger->ns_per_tick / 1000;
        ledger->clock = cost.clock_milliticks * ledger->ns_per_tick / 1000;
    }
    if (event->implied || !is_type(event->type, PROGRAM_TYPES & ~TRACE_TYPE(TRACE_SAMPLE)))
        return 0;
    if (!is_type(event->type, REGION_TYPES))
        ns = ledger->record;
    else if (event->flags)
        return 0; /* no probe of its own ended it */
    if (event->time == ledger->clock_read)
        return ns > ledger->clock ? ns - ledger->clock : 0;
    ledger->clock_read = event->time;
    return ns;
}
