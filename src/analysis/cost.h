/* What recording cost one thread, event by event, by the costs that the trace has stored. */
#pragma once

#include "analysis/pass.h"
#include "format/repeats.h"

/* Whose code has recorded an event. */
enum payer {
    PAYER_PROBES, /* those of tare.h, and any adapter that does not time itself */
    PAYER_FUNCTIONS,
    PAYER_OPENMP,
    PAYER_MPI,
    PAYERS
};

/* An amount of ns, and by how much the truth may be less or more. */
struct doubted {
    double ns, less, more;
};

static inline void doubted_add(struct doubted *sum, struct doubted part, double factor)
{
    sum->ns += part.ns * factor;
    sum->less += part.less * factor;
    sum->more += part.more * factor;
}

struct account {
    bool is_timed;
    struct doubted each; /* of its events */

    uint64_t events, calls; /* since `each` was set; the calls are the adapter's */
    struct doubted timed;   /* of those calls */

    double charged;          /* for bare probes since the latest TRACE_COST, */
    uint64_t settled_events; /* at which there were so many `events` */
    struct doubted settled;  /* and this had been charged */
};

struct ledger {
    const struct trace_name *names;
    double ns_per_tick;
    double region, record, clock; /* ns */
    int64_t clock_read;           /* the time of the latest */
    bool has_whole_costs, is_intel, is_wide_amd;
    struct account accounts[PAYERS];
};

static inline struct ledger ledger_for(const struct trace *trace,
                                       const struct trace_process *process)
{
    return (struct ledger){.names = trace->names.items,
                           .ns_per_tick = process->ns_per_tick,
                           .is_intel = process->header.flags & FILE_INTEL,
                           .is_wide_amd = process->header.flags & FILE_WIDE_AMD};
}

/* For a TRACE_COST. */
void ledger_take_costs(struct ledger *ledger, const struct trace_event *event);

/* All that has been charged to one payer. */
struct doubted ledger_total(const struct ledger *ledger, enum payer payer);

HOT enum payer payer_of(const struct ledger *ledger, const struct trace_event *event)
{
    static const uint8_t by_kind[] = {
        [KIND_FUNCTION] = PAYER_FUNCTIONS, [KIND_OMP] = PAYER_OPENMP,
        [KIND_OMP_WORK] = PAYER_OPENMP,    [KIND_OMP_SYNC] = PAYER_OPENMP,
        [KIND_OMP_TASK] = PAYER_OPENMP,    [KIND_MPI] = PAYER_MPI};

    if (is_type(event->type, REGION_TYPES | SPAN_TYPES)) {
        unsigned kind = ledger->names[event->name].kind;
        return kind < COUNT_OF(by_kind) ? by_kind[kind] : PAYER_PROBES;
    }
    if (is_type(event->type, TEAM_TYPES | TRACE_TYPE(OPENMP_CREATION)))
        return PAYER_OPENMP;
    return is_type(event->type, MESSAGE_TYPES) ? PAYER_MPI : PAYER_PROBES;
}

/* The ns that tare used just before this event: in a stall, or for the calls of a run. */
static inline double ledger_spent(struct ledger *ledger, const struct trace_event *event)
{
    struct account *mpi = &ledger->accounts[PAYER_MPI];
    uint64_t calls;

    if (event->type != TRACE_CALLS || !PAYLOAD(event, &calls) || !calls)
        return event->type == TRACE_STALL ? (double)event->duration : 0;
    double ns = 2 * (double)(calls - 1) * (mpi->is_timed ? mpi->each.ns : ledger->region);
    mpi->events += 2 * (calls - 1);
    mpi->charged += ns;
    return ns;
}

/* The ns that a TRACE_READING has taken: after its time, and before the thread's next. */
static inline double ledger_reading(const struct ledger *ledger, const struct trace_event *event)
{
    return event->type == TRACE_READING ? payload_word(event->payload, 0) * ledger->ns_per_tick : 0;
}

/* Without what an adapter does around the probe. */
HOT double cost_of_probe(struct ledger *ledger, const struct trace_event *event)
{
    double ns = is_type(event->type, REGION_TYPES) ? ledger->region : ledger->record;

    if (event->implied)
        return 0;
    if (event->time == ledger->clock_read)
        return ns > ledger->clock ? ns - ledger->clock : 0;
    ledger->clock_read = event->time;
    return ns;
}

/* The ns that recording this event added after its time. An adapter's cost is spread evenly over
 * its events, but for the records that only describe another. */
HOT double ledger_charge(struct ledger *ledger, const struct trace_event *event)
{
    if (!is_type(event->type, PROGRAM_TYPES & ~TRACE_TYPE(TRACE_SAMPLE))) {
        if (event->type == TRACE_COST)
            ledger_take_costs(ledger, event);
        return 0;
    }
    if (event->type == TRACE_END && RARELY(event->flags))
        return 0; /* no probe of its own ended it */
    struct account *account = &ledger->accounts[payer_of(ledger, event)];
    bool counts = !is_type(event->type, MESSAGE_TYPES | TEAM_TYPES);

    account->events += counts;
    if (account->is_timed)
        return counts ? account->each.ns : 0;
    double ns = cost_of_probe(ledger, event);
    account->charged += ns;
    return ns;
}
