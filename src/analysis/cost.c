#include "analysis/cost.h"

#include <string.h>
#include <sys/param.h>

enum {
    EVENTS_MIN = 500,         /* with fewer, too much depends on where the latest timed call fell */
    CALLS_PER_EVENT = 4,      /* any more were made while recording was off */
    HIDDEN_BY_WIDE_CORE = 135 /* additions, of each call of a runtime's adapter */
};

/* What an adapter cannot time: the way into it, the runtime's own code for tools, and the misses
 * of the cache that no longer overlap. It is in additions for each call, so that it follows the
 * speed of the core, and was calibrated once for each runtime; see tare-performance(7). */
static const struct doubted around_ompt = {330, 130, 130}, around_gomp = {185, 100, 90},
                            around_mpi = {250, 65, 85};

/* The doubt about a cost that was measured only outside the program. */
static const struct doubted probe_alone = {1, 0.3, 0.3}, adapter_alone = {1, 0.3, 3};

/* A probe that runs beside the program's own instructions costs between the least and the whole,
 * or more where it keeps them from running beside each other, or less where they wait for
 * memory. */
static struct doubted cost_of_region(double least, double whole)
{
    if (least >= whole) /* as where no burst has shown it, so most of the probe may be hidden */
        return (struct doubted){whole, 0.9 * whole, 0.5 * whole};
    return (struct doubted){least, fmax(0.3 * whole, 0.9 * least), 3 * whole - least};
}

static double ns_of(const struct ledger *ledger, uint32_t milliticks)
{
    return milliticks * (ledger->ns_per_tick / 1000);
}

/* From 0 for a free core to 1 for one that another hardware thread keeps busy. */
static double sharing_of(const struct ledger *ledger, const struct trace_whole_cost *cost)
{
    double when_free = ledger->is_intel ? 3.4 : 3.9, when_shared = ledger->is_intel ? 2.2 : 3.3;
    double additions_a_cycle = cost->cycle_milliticks / fmax(cost->addition_milliticks, 1);

    return fmin(fmax((when_free - additions_a_cycle) / (when_free - when_shared), 0), 1);
}

/* From 0 to 1. A wide core runs more of a probe beside the program, unless it is shared. */
static double extra_room_of(const struct ledger *ledger, const struct trace_whole_cost *cost)
{
    return ledger->is_wide_amd ? 1 - sharing_of(ledger, cost) : 0;
}

/* A hook is timed between two reads of the clock, which hide a part of its other work. A program
 * does not hide that, but a part of the hook's own read: the more, the less of the other work
 * shows, since the core then has room to spare. */
static double hook_with_hidden_read(double timed, double clock)
{
    double read = fmin(timed, clock), other_work = timed - read;
    double hidden_by_timing = fmin(1.3 * other_work, clock / 2),
           hidden_by_program = fmax(0.42 * read - 2 * other_work, 0.17 * read);

    return timed + hidden_by_timing - hidden_by_program;
}

static double ns_of_hook(const struct ledger *ledger, const struct trace_whole_cost *cost)
{
    double timed = ns_of(ledger, cost->adapters[ADAPTER_FUNCTIONS].milliticks),
           addition = ns_of(ledger, cost->addition_milliticks);

    if (ledger->is_intel) /* its cores hide nothing of the read */
        return timed + (15 + 35 * sharing_of(ledger, cost)) * addition;
    return hook_with_hidden_read(timed, ledger->clock) * (1 - 0.07 * extra_room_of(ledger, cost));
}

static struct doubted cost_of_hook(const struct ledger *ledger, const struct trace_whole_cost *cost)
{
    double least = ns_of(ledger, cost->least_milliticks);
    bool burst_showed_least = cost->least_milliticks < cost->alone.region_milliticks;
    double ns = fmax(ns_of_hook(ledger, cost), burst_showed_least ? least : 0);
    /* Only a program that may hide nearly all of a hook is likely to come near the least. */
    double may_be_hidden = ns > least ? 1 - least / ns : 0;

    /* On Intel's cores, the read holds up other work for long in some programs. */
    return (struct doubted){ns, fmax(pow(may_be_hidden, 3), 0.15) * ns,
                            (ledger->is_intel ? 0.5 : 0.12) * ns};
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
        hidden += ledger->is_intel ? (1 - sharing_of(ledger, cost)) * whole.ns : ledger->clock;
    }
    whole.ns = fmax(whole.ns - hidden, 0) + ns_of(ledger, cost->adapters[adapter].milliticks);
    return whole;
}

static void set_cost_of_event(struct account *account)
{
    if (account->events < EVENTS_MIN || !(account->timed.ns > 0))
        return;
    account->each = (struct doubted){0};
    doubted_add(&account->each, account->timed,
                fmin(1 / (double)account->events, CALLS_PER_EVENT / (double)account->calls));
    account->timed = (struct doubted){0};
    account->events = account->settled_events = account->calls = 0;
    account->is_timed = true;
}

struct doubted ledger_total(const struct ledger *ledger, enum payer payer)
{
    const struct account *account = &ledger->accounts[payer];
    struct doubted total = account->settled;

    if (account->is_timed || (payer == PAYER_PROBES && ledger->has_whole_costs))
        doubted_add(&total, account->each, (double)(account->events - account->settled_events));
    else
        doubted_add(&total, payer == PAYER_PROBES ? probe_alone : adapter_alone, account->charged);
    if (!account->is_timed)
        total.ns = account->settled.ns + account->charged;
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
        ledger->accounts[payer].settled = ledger_total(ledger, payer);
        ledger->accounts[payer].charged = 0;
        ledger->accounts[payer].settled_events = ledger->accounts[payer].events;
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
        struct account *account = &ledger->accounts[payers[adapter]];
        doubted_add(&account->timed, cost_of_call(ledger, &cost, adapter),
                    cost.adapters[adapter].calls);
        account->calls += cost.adapters[adapter].calls;
    }
    for (enum payer payer = 0; payer < PAYERS; payer++)
        set_cost_of_event(&ledger->accounts[payer]);
}
