/* A processor runs a part of a probe beside the program's own instructions, which is said to hide
 * that part. How much it hides depends on the core. The factors here were fitted to measurements;
 * see "What was calibrated" in tare-performance(7). */
#include "analysis/cost.h"

#include <string.h>
#include <sys/param.h>

enum {
    EVENTS_MIN = 500,    /* with fewer, too much depends on where the latest timed call fell */
    CALLS_PER_EVENT = 4, /* any more were made while recording was off */

    /* These are counted in additions, whose time follows the speed of the core. */
    HIDDEN_BY_WIDE_CORE = 135, /* of each call of a runtime's adapter */
    INTEL_HOOK_EXTRA = 15,     /* what a hook costs beyond its timed part, on a free core */
    INTEL_HOOK_IF_SHARED = 35  /* and so much more on a shared one */
};

/* What an adapter cannot time: the way into it, the runtime's own code for tools, and the misses
 * of the cache that no longer overlap. It is in additions for each call, so that it follows the
 * speed of the core, and was calibrated once for each runtime; see tare-performance(7). */
static const struct bounded_ns around_ompt = {.ns = 330, .less = 130, .more = 130};
static const struct bounded_ns around_gomp = {.ns = 185, .less = 100, .more = 90};
static const struct bounded_ns around_mpi = {.ns = 250, .less = 65, .more = 85};

/* The bounds for each ns of a cost that was measured only outside the program. */
static const struct bounded_ns probe_alone = {.ns = 1, .less = 0.3, .more = 0.3};
static const struct bounded_ns adapter_alone = {.ns = 1, .less = 0.3, .more = 3};

/* `whole` is the time of a probe alone, and `least` what it was seen to add beside other work. The
 * truth mostly lies between them. It is more where the probe keeps the program's instructions from
 * running beside each other, and less where they wait for memory. */
static struct bounded_ns cost_of_region(double least, double whole)
{
    if (least >= whole) /* the least was not measured, so most of the probe may be hidden */
        return (struct bounded_ns){.ns = whole, .less = 0.9 * whole, .more = 0.5 * whole};
    return (struct bounded_ns){
        .ns = least, .less = fmax(0.3 * whole, 0.9 * least), .more = 3 * whole - least};
}

static double ns_of(const struct thread_costs *thread_costs, uint32_t milliticks)
{
    return milliticks * (thread_costs->ns_per_tick / 1000);
}

/* From 0 for a free core to 1 for one that another hardware thread keeps busy. */
static double core_sharing(const struct thread_costs *thread_costs,
                           const struct trace_whole_cost *cost)
{
    const double when_free = thread_costs->is_intel ? 3.4 : 3.9; /* additions a cycle */
    const double when_shared = thread_costs->is_intel ? 2.2 : 3.3;
    double additions_a_cycle = cost->cycle_milliticks / fmax(cost->addition_milliticks, 1);

    return fmin(fmax((when_free - additions_a_cycle) / (when_free - when_shared), 0), 1);
}

/* From 0 to 1. A wide core runs more of a probe beside the program, unless it is shared. */
static double extra_room_of(const struct thread_costs *thread_costs,
                            const struct trace_whole_cost *cost)
{
    return thread_costs->is_wide_amd ? 1 - core_sharing(thread_costs, cost) : 0;
}

/* A hook consists of one read of the clock and other work. It is timed between two more reads,
 * which hide a part of that other work, so this part is added. In a program, a part of the hook's
 * own read is hidden instead, and is taken off. That part is largest where there is little other
 * work, since the core then has room to spare. */
static double hook_with_hidden_read(double timed, double clock)
{
    const double hidden_per_shown_ns = 1.3;
    const double most_of_read = 0.42, least_of_read = 0.17;
    double read = fmin(timed, clock);
    double other_work = timed - read;
    double hidden_by_timing = fmin(hidden_per_shown_ns * other_work, clock / 2);
    double hidden_by_program = fmax(most_of_read * read - 2 * other_work, least_of_read * read);

    return timed + hidden_by_timing - hidden_by_program;
}

static double ns_of_hook(const struct thread_costs *thread_costs,
                         const struct trace_whole_cost *cost)
{
    const double hidden_by_wide_core = 0.07;
    double timed = ns_of(thread_costs, cost->adapters[ADAPTER_FUNCTIONS].milliticks);
    double addition = ns_of(thread_costs, cost->addition_milliticks);

    if (thread_costs->is_intel) /* its cores hide nothing of the read */
        return timed +
               (INTEL_HOOK_EXTRA + INTEL_HOOK_IF_SHARED * core_sharing(thread_costs, cost)) *
                   addition;
    return hook_with_hidden_read(timed, thread_costs->clock) *
           (1 - hidden_by_wide_core * extra_room_of(thread_costs, cost));
}

static struct bounded_ns cost_of_hook(const struct thread_costs *thread_costs,
                                      const struct trace_whole_cost *cost)
{
    double least = ns_of(thread_costs, cost->least_milliticks);
    bool least_was_measured = cost->least_milliticks < cost->alone.region_milliticks;
    double ns = fmax(ns_of_hook(thread_costs, cost), least_was_measured ? least : 0);
    /* Only a program that may hide nearly all of a hook is likely to come near the least. */
    double may_be_hidden = ns > least ? 1 - least / ns : 0;
    double fraction_less = fmax(pow(may_be_hidden, 3), 0.15);
    /* On Intel's cores, the read delays other work for long in some programs. */
    double fraction_more = thread_costs->is_intel ? 0.5 : 0.12;

    return (struct bounded_ns){.ns = ns, .less = fraction_less * ns, .more = fraction_more * ns};
}

static struct bounded_ns cost_of_call(const struct thread_costs *thread_costs,
                                      const struct trace_whole_cost *cost,
                                      enum trace_adapter adapter)
{
    double addition = ns_of(thread_costs, cost->addition_milliticks);
    double hidden = HIDDEN_BY_WIDE_CORE * extra_room_of(thread_costs, cost) * addition;
    struct bounded_ns whole = {0};

    if (adapter == ADAPTER_FUNCTIONS)
        return cost_of_hook(thread_costs, cost);
    if (adapter == ADAPTER_OMPT) {
        bounded_ns_add(&whole, around_ompt, addition);
    } else if (adapter == ADAPTER_GOMP) {
        bounded_ns_add(&whole, around_gomp, addition);
    } else {
        /* The library hides one read of the clock, or on a free core of Intel's all of this. */
        bounded_ns_add(&whole, around_mpi, addition);
        hidden += thread_costs->is_intel ? (1 - core_sharing(thread_costs, cost)) * whole.ns
                                         : thread_costs->clock;
    }
    whole.ns = fmax(whole.ns - hidden, 0) + ns_of(thread_costs, cost->adapters[adapter].milliticks);
    return whole;
}

static void set_cost_of_event(struct source_costs *costs)
{
    if (costs->events < EVENTS_MIN || !(costs->timed.ns > 0))
        return;
    costs->each = (struct bounded_ns){0};
    bounded_ns_add(&costs->each, costs->timed,
                   fmin(1 / (double)costs->events, CALLS_PER_EVENT / (double)costs->calls));
    costs->timed = (struct bounded_ns){0};
    costs->events = 0;
    costs->earlier_events = 0;
    costs->calls = 0;
    costs->is_timed = true;
}

struct bounded_ns thread_costs_total(const struct thread_costs *thread_costs,
                                     enum cost_source cost_source)
{
    const struct source_costs *costs = &thread_costs->by_source[cost_source];
    struct bounded_ns total = costs->earlier;

    if (costs->is_timed || (cost_source == COST_OF_PROBES && thread_costs->has_whole_costs))
        bounded_ns_add(&total, costs->each, (double)(costs->events - costs->earlier_events));
    else
        bounded_ns_add(&total, cost_source == COST_OF_PROBES ? probe_alone : adapter_alone,
                       costs->probe_ns);
    if (!costs->is_timed)
        total.ns = costs->earlier.ns + costs->probe_ns;
    return total;
}

void thread_costs_take_costs(struct thread_costs *thread_costs, const struct trace_event *event)
{
    static const enum cost_source cost_sources[TRACE_ADAPTERS] = {[ADAPTER_FUNCTIONS] =
                                                                      COST_OF_FUNCTIONS,
                                                                  [ADAPTER_OMPT] = COST_OF_OPENMP,
                                                                  [ADAPTER_GOMP] = COST_OF_OPENMP,
                                                                  [ADAPTER_MPICH] = COST_OF_MPI,
                                                                  [ADAPTER_OPEN_MPI] = COST_OF_MPI};
    struct trace_whole_cost cost = {0};

    if (event->payload_size < sizeof cost.alone)
        return;
    memcpy(&cost, event->payload, MIN(event->payload_size, sizeof cost));
    for (enum cost_source cost_source = 0; cost_source < COST_SOURCES; cost_source++) {
        thread_costs->by_source[cost_source].earlier =
            thread_costs_total(thread_costs, cost_source);
        thread_costs->by_source[cost_source].probe_ns = 0;
        thread_costs->by_source[cost_source].earlier_events =
            thread_costs->by_source[cost_source].events;
    }
    thread_costs->region = ns_of(thread_costs, cost.alone.region_milliticks);
    thread_costs->record = ns_of(thread_costs, cost.alone.record_milliticks);
    thread_costs->clock = ns_of(thread_costs, cost.alone.clock_milliticks);
    /* Only a file with a flag for its processor needs the cycle. */
    thread_costs->has_whole_costs =
        event->payload_size >= offsetof(struct trace_whole_cost, cycle_milliticks);
    if (!thread_costs->has_whole_costs)
        return;
    thread_costs->by_source[COST_OF_PROBES].each =
        cost_of_region(ns_of(thread_costs, cost.least_milliticks), thread_costs->region);
    thread_costs->region = thread_costs->by_source[COST_OF_PROBES].each.ns;
    for (enum trace_adapter adapter = 0; adapter < TRACE_ADAPTERS; adapter++) {
        struct source_costs *costs = &thread_costs->by_source[cost_sources[adapter]];
        bounded_ns_add(&costs->timed, cost_of_call(thread_costs, &cost, adapter),
                       cost.adapters[adapter].calls);
        costs->calls += cost.adapters[adapter].calls;
    }
    for (enum cost_source cost_source = 0; cost_source < COST_SOURCES; cost_source++)
        set_cost_of_event(&thread_costs->by_source[cost_source]);
}
