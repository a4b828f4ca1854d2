/* Works out what recording cost one thread, event by event. While a program runs, tare measures its
 * own probes and adapters from time to time, and stores the results in TRACE_COST records. Each
 * event is charged by the latest of those. tare-performance(7) explains the figures.
 *
 * Ownership: it allocates nothing. The state for a thread points to the trace's names.
 * Threads: any, but one at a time for the state of each traced thread. */
#pragma once

#include "analysis/pass.h"
#include "format/repeats.h"

/* Whose code has recorded an event. */
enum cost_source {
    COST_OF_PROBES, /* those of tare.h, and any adapter that does not time itself */
    COST_OF_FUNCTIONS,
    COST_OF_OPENMP,
    COST_OF_MPI,
    COST_SOURCES
};

/* An amount of ns, and by how much the truth may be less or more. */
struct bounded_ns {
    double ns, less, more;
};

static inline void bounded_ns_add(struct bounded_ns *sum, struct bounded_ns part, double factor)
{
    sum->ns += part.ns * factor;
    sum->less += part.less * factor;
    sum->more += part.more * factor;
}

/* The costs of one of those four. An adapter times some of its own calls, and once there are enough
 * of them, their cost is spread over its events. Until then, an event costs a bare probe. */
struct source_costs {
    bool is_timed;          /* `each` comes from an adapter's timed calls */
    struct bounded_ns each; /* the cost of one event */

    /* Since `each` was last set from timed calls. */
    uint64_t events, calls;  /* the calls are the adapter's */
    struct bounded_ns timed; /* the cost of those calls */

    double probe_ns;           /* charged for bare probes since the latest TRACE_COST */
    struct bounded_ns earlier; /* all that was charged before that record */
    uint64_t earlier_events;   /* `events` at that record */
};

/* The state for one thread. */
struct thread_costs {
    const struct trace_name *names;
    double ns_per_tick;
    double region;           /* the ns of a begin or an end */
    double record;           /* of any other probe */
    double clock;            /* of a read of the clock, which both include */
    int64_t last_clock_read; /* its time; another event at that time has needed none */
    bool has_whole_costs;    /* the latest TRACE_COST was a struct trace_whole_cost */
    bool is_intel, is_wide_amd;
    struct source_costs by_source[COST_SOURCES];
};

static inline struct thread_costs thread_costs_for(const struct trace *trace,
                                                   const struct trace_process *process)
{
    return (struct thread_costs){.names = trace->names.items,
                                 .ns_per_tick = process->ns_per_tick,
                                 .is_intel = process->header.flags & FILE_INTEL,
                                 .is_wide_amd = process->header.flags & FILE_WIDE_AMD};
}

/* For a TRACE_COST. */
void thread_costs_take_costs(struct thread_costs *thread_costs, const struct trace_event *event);

/* All that has been charged so far for the events of one source. */
struct bounded_ns thread_costs_total(const struct thread_costs *thread_costs,
                                     enum cost_source cost_source);

HOT enum cost_source cost_source_of(const struct thread_costs *thread_costs,
                                    const struct trace_event *event)
{
    static const uint8_t by_kind[] = {
        [KIND_FUNCTION] = COST_OF_FUNCTIONS, [KIND_OMP] = COST_OF_OPENMP,
        [KIND_OMP_WORK] = COST_OF_OPENMP,    [KIND_OMP_SYNC] = COST_OF_OPENMP,
        [KIND_OMP_TASK] = COST_OF_OPENMP,    [KIND_MPI] = COST_OF_MPI};

    if (is_type(event->type, REGION_TYPES | SPAN_TYPES)) {
        unsigned kind = thread_costs->names[event->name].kind;
        return kind < COUNT_OF(by_kind) ? by_kind[kind] : COST_OF_PROBES;
    }
    if (is_type(event->type, TEAM_TYPES | TRACE_TYPE(OPENMP_CREATION)))
        return COST_OF_OPENMP;
    if (is_type(event->type, MESSAGE_TYPES))
        return COST_OF_MPI;
    return COST_OF_PROBES;
}

/* The ns that tare used just before this event: in a stall, or for a run of calls that the trace
 * has as one. The begin and the end of that one are charged as usual. */
static inline double thread_costs_spent(struct thread_costs *thread_costs,
                                        const struct trace_event *event)
{
    struct source_costs *mpi = &thread_costs->by_source[COST_OF_MPI];
    uint64_t calls;

    if (event->type == TRACE_STALL)
        return (double)event->duration;
    if (event->type != TRACE_CALLS || !PAYLOAD(event, &calls) || !calls)
        return 0;
    double ns = 2 * (double)(calls - 1) * (mpi->is_timed ? mpi->each.ns : thread_costs->region);
    mpi->events += 2 * (calls - 1);
    mpi->probe_ns += ns;
    return ns;
}

/* The ns that reading counters has taken, for a TRACE_READING; else 0. They lie between the event's
 * time and the thread's next. */
static inline double thread_costs_reading(const struct thread_costs *thread_costs,
                                          const struct trace_event *event)
{
    return event->type == TRACE_READING
               ? payload_word(event->payload, 0) * thread_costs->ns_per_tick
               : 0;
}

/* Without what an adapter does around the probe. */
HOT double cost_of_probe(struct thread_costs *thread_costs, const struct trace_event *event)
{
    double ns = is_type(event->type, REGION_TYPES) ? thread_costs->region : thread_costs->record;

    if (event->implied)
        return 0;
    if (event->time == thread_costs->last_clock_read)
        return ns > thread_costs->clock ? ns - thread_costs->clock : 0;
    thread_costs->last_clock_read = event->time;
    return ns;
}

/* The ns that recording this event added after its time. An adapter's cost is spread evenly over
 * its events, but for the records that only describe another. */
HOT double thread_costs_charge(struct thread_costs *thread_costs, const struct trace_event *event)
{
    if (!is_type(event->type, PROGRAM_TYPES & ~TRACE_TYPE(TRACE_SAMPLE))) {
        if (event->type == TRACE_COST)
            thread_costs_take_costs(thread_costs, event);
        return 0;
    }
    if (event->type == TRACE_END && RARELY(event->flags))
        return 0; /* no probe of its own ended it */
    struct source_costs *costs = &thread_costs->by_source[cost_source_of(thread_costs, event)];
    bool only_describes = is_type(event->type, MESSAGE_TYPES | TEAM_TYPES);

    if (!only_describes)
        costs->events++;
    if (costs->is_timed)
        return only_describes ? 0 : costs->each.ns;
    double ns = cost_of_probe(thread_costs, event);
    costs->probe_ns += ns;
    return ns;
}
