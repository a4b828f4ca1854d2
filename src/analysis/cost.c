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
static const struct doubted around_ompt = {.ns = 330, .less = 130, .more = 130};
static const struct doubted around_gomp = {.ns = 185, .less = 100, .more = 90};
static const struct doubted around_mpi = {.ns = 250, .less = 65, .more = 85};

/* The bounds for each ns of a cost that was measured only outside the program. */
static const struct doubted probe_alone = {.ns = 1, .less = 0.3, .more = 0.3};
static const struct doubted adapter_alone = {.ns = 1, .less = 0.3, .more = 3};

/* `whole` is the time of a probe alone, and `least` what it was seen to add beside other work. The
 * truth mostly lies between them. It is more where the probe keeps the program's instructions from
 * running beside each other, and less where they wait for memory. */
static struct doubted cost_of_region(double least, double whole)
{
    if (least >= whole) /* the least was not measured, so most of the probe may be hidden */
        return (struct doubted){.ns = whole, .less = 0.9 * whole, .more = 0.5 * whole};
    return (struct doubted){
        .ns = least, .less = fmax(0.3 * whole, 0.9 * least), .more = 3 * whole - least};
}

static double ns_of(const struct ledger *ledger, uint32_t milliticks)
{
    return milliticks * (ledger->ns_per_tick / 1000);
}

/* From 0 for a free core to 1 for one that another hardware thread keeps busy. */
static double core_sharing(const struct ledger *ledger, const struct trace_whole_cost *cost)
{
    const double when_free = ledger->is_intel ? 3.4 : 3.9; /* additions a cycle */
    const double when_shared = ledger->is_intel ? 2.2 : 3.3;
    double additions_a_cycle = cost->cycle_milliticks / fmax(cost->addition_milliticks, 1);

    return fmin(fmax((when_free - additions_a_cycle) / (when_free - when_shared), 0), 1);
}

/* From 0 to 1. A wide core runs more of a probe beside the program, unless it is shared. */
static double extra_room_of(const struct ledger *ledger, const struct trace_whole_cost *cost)
{
    return ledger->is_wide_amd ? 1 - core_sharing(ledger, cost) : 0;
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

static double ns_of_hook(const struct ledger *ledger, const struct trace_whole_cost *cost)
{
    const double hidden_by_wide_core = 0.07;
    double timed = ns_of(ledger, cost->adapters[ADAPTER_FUNCTIONS].milliticks);
    double addition = ns_of(ledger, cost->addition_milliticks);

    if (ledger->is_intel) /* its cores hide nothing of the read */
        return timed +
               (INTEL_HOOK_EXTRA + INTEL_HOOK_IF_SHARED * core_sharing(ledger, cost)) * addition;
    return hook_with_hidden_read(timed, ledger->clock) *
           (1 - hidden_by_wide_core * extra_room_of(ledger, cost));
}

static struct doubted cost_of_hook(const struct ledger *ledger, const struct trace_whole_cost *cost)
{
    double least = ns_of(ledger, cost->least_milliticks);
    bool least_was_measured = cost->least_milliticks < cost->alone.region_milliticks;
    double ns = fmax(ns_of_hook(ledger, cost), least_was_measured ? least : 0);
    /* Only a program that may hide nearly all of a hook is likely to come near the least. */
    double may_be_hidden = ns > least ? 1 - least / ns : 0;
    double fraction_less = fmax(pow(may_be_hidden, 3), 0.15);
    /* On Intel's cores, the read delays other work for long in some programs. */
    double fraction_more = ledger->is_intel ? 0.5 : 0.12;

    return (struct doubted){.ns = ns, .less = fraction_less * ns, .more = fraction_more * ns};
}

static struct doubted cost_of_call(const struct ledger *ledger, const struct trace_whole_cost *cost,
                                   enum trace_adapter adapter)
{
    double addition = ns_of(ledger, cost->addition_milliticks);
    double hidden = HIDDEN_BY_WIDE_CORE * extra_room_of(ledger, cost) * addition;
    struct doubted whole = {0};

    if (adapter == ADAPTER_FUNCTIONS)
        return cost_of_hook(ledger, cost);
    if (adapter == ADAPTER_OMPT) {
        doubted_add(&whole, around_ompt, addition);
    } else if (adapter == ADAPTER_GOMP) {
        doubted_add(&whole, around_gomp, addition);
    } else {
        /* The library hides one read of the clock, or on a free core of Intel's all of this. */
        doubted_add(&whole, around_mpi, addition);
        hidden += ledger->is_intel ? (1 - core_sharing(ledger, cost)) * whole.ns : ledger->clock;
    }
    whole.ns = fmax(whole.ns - hidden, 0) + ns_of(ledger, cost->adapters[adapter].milliticks);
    return whole;
}

static void set_cost_of_event(struct source_costs *costs)
{
    if (costs->events < EVENTS_MIN || !(costs->timed.ns > 0))
        return;
    costs->each = (struct doubted){0};
    doubted_add(&costs->each, costs->timed,
                fmin(1 / (double)costs->events, CALLS_PER_EVENT / (double)costs->calls));
    costs->timed = (struct doubted){0};
    costs->events = 0;
    costs->earlier_events = 0;
    costs->calls = 0;
    costs->is_timed = true;
}

struct doubted ledger_total(const struct ledger *ledger, enum payer payer)
{
    const struct source_costs *costs = &ledger->accounts[payer];
    struct doubted total = costs->earlier;

    if (costs->is_timed || (payer == PAYER_PROBES && ledger->has_whole_costs))
        doubted_add(&total, costs->each, (double)(costs->events - costs->earlier_events));
    else
        doubted_add(&total, payer == PAYER_PROBES ? probe_alone : adapter_alone, costs->probe_ns);
    if (!costs->is_timed)
        total.ns = costs->earlier.ns + costs->probe_ns;
    return total;
}

void ledger_take_costs(struct ledger *ledger, const struct trace_event *event)
{
    static const enum payer payers[TRACE_ADAPTERS] = {[ADAPTER_FUNCTIONS] = PAYER_FUNCTIONS,
                                                      [ADAPTER_OMPT] = PAYER_OPENMP,
                                                      [ADAPTER_GOMP] = PAYER_OPENMP,
                                                      [ADAPTER_MPICH] = PAYER_MPI,
                                                      [ADAPTER_OPEN_MPI] = PAYER_MPI};
    struct trace_whole_cost cost = {0};

    if (event->payload_size < sizeof cost.alone)
        return;
    memcpy(&cost, event->payload, MIN(event->payload_size, sizeof cost));
    for (enum payer payer = 0; payer < PAYERS; payer++) {
        ledger->accounts[payer].earlier = ledger_total(ledger, payer);
        ledger->accounts[payer].probe_ns = 0;
        ledger->accounts[payer].earlier_events = ledger->accounts[payer].events;
    }
    ledger->region = ns_of(ledger, cost.alone.region_milliticks);
    ledger->record = ns_of(ledger, cost.alone.record_milliticks);
    ledger->clock = ns_of(ledger, cost.alone.clock_milliticks);
    /* Only a file with a flag for its processor needs the cycle. */
    ledger->has_whole_costs =
        event->payload_size >= offsetof(struct trace_whole_cost, cycle_milliticks);
    if (!ledger->has_whole_costs)
        return;
    ledger->accounts[PAYER_PROBES].each =
        cost_of_region(ns_of(ledger, cost.least_milliticks), ledger->region);
    ledger->region = ledger->accounts[PAYER_PROBES].each.ns;
    for (enum trace_adapter adapter = 0; adapter < TRACE_ADAPTERS; adapter++) {
        struct source_costs *costs = &ledger->accounts[payers[adapter]];
        doubted_add(&costs->timed, cost_of_call(ledger, &cost, adapter),
                    cost.adapters[adapter].calls);
        costs->calls += cost.adapters[adapter].calls;
    }
    for (enum payer payer = 0; payer < PAYERS; payer++)
        set_cost_of_event(&ledger->accounts[payer]);
}
