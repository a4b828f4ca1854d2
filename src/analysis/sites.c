#include "analysis/sites.h"

#include "analysis/pass.h"

#define READ_TYPES (REGION_TYPES | TRACE_TYPE(TRACE_CALLER) | TRACE_TYPE(TRACE_CALLS))

/* The flags of struct site_sums that hold for all sites of one process. */
struct site_gaps {
    bool is_partial, is_thinned;
};

static void add_sums(struct site_sums *sums, struct site_sums more)
{
    sums->calls += more.calls;
    sums->total_ns += (uint64_t)more.total_ns; /* it may wrap, but not overflow */
    sums->wait_ns += (uint64_t)more.wait_ns;
    sums->is_partial |= more.is_partial;
    sums->is_thinned |= more.is_thinned;
}

static void add_edge(void *context, const struct edge *edge)
{
    struct sites *sites = context;

    if (edge->site != TRACE_NO_NAME)
        add_sums(&sites->by_name[edge->site],
                 (struct site_sums){.wait_ns = (int64_t)(uint64_t)edge->lost,
                                    .is_partial = edge->lacks_partner});
}

/* GAP_COLLECTIVES concerns only some calls, which are known by their names. */
static void add_gap(void *context, uint32_t process, enum gap gap)
{
    struct sites *sites = context;

    sites->gaps[process].is_partial |= gap == GAP_SILENCE;
    sites->gaps[process].is_thinned |= gap == GAP_THINNING;
}

static void restart(void *context)
{
    struct sites *sites = context;

    sites_free(sites);
    sites->by_name = NEW(struct site_sums, sites->trace->names.count);
    sites->gaps = NEW(struct site_gaps, sites->trace->processes.count);
}

struct edge_consumer sites_consumer(struct sites *sites)
{
    restart(sites);
    return (struct edge_consumer){.context = sites,
                                  .restart = restart,
                                  .edge = add_edge,
                                  .gap = add_gap,
                                  .needs_sites = true};
}

struct open_site_call {
    uint32_t name, site;
    uint64_t calls; /* that a run stands for, or 0 */
};

/* The state of count_calls, for one thread at a time. */
struct site_counting {
    struct sites *sites;
    struct site_gaps gaps;
    ARRAY(struct open_site_call) stack; /* by depth + 1 */
    uint32_t *open;                     /* by name, in this thread */
};

/* As in the profile, a call inside another of the same function adds no time. */
static void end_call(struct site_counting *counting, const struct trace_event *event)
{
    const struct open_site_call *call = AT(&counting->stack, event->depth + 1);
    struct site_sums more = {.calls = call->calls ? call->calls : 1,
                             .is_partial = counting->gaps.is_partial,
                             .is_thinned = counting->gaps.is_thinned};

    if (--counting->open[event->name] == 0)
        more.total_ns = event->time - event->begin;
    if (counting->sites->trace->names.items[event->name].kind == KIND_MPI)
        add_sums(&counting->sites->by_name[call->site], more);
}

static void visit(void *context, const struct trace_event *event)
{
    struct site_counting *counting = context;
    struct open_site_call *innermost = AT(&counting->stack, event->depth);

    if (event->type == TRACE_CALLS) {
        (void)PAYLOAD(event, &innermost->calls);
    } else if (event->type == TRACE_CALLER) {
        if (counting->sites->trace->names.items[event->name].callee == innermost->name)
            innermost->site = event->name;
    } else if (event->type == TRACE_BEGIN) {
        *AT(&counting->stack, event->depth + 1) =
            (struct open_site_call){.name = event->name, .site = event->name};
        counting->open[event->name]++;
    } else {
        end_call(counting, event);
    }
}

static int count_calls(struct sites *sites)
{
    struct trace *trace = sites->trace;
    struct site_counting counting = {.sites = sites, .open = NEW(uint32_t, trace->names.count)};
    int error = 0;

    for (uint32_t i = 0; !error && i < trace->partition.threads; i++) {
        uint32_t thread = trace->partition.first_thread + i;
        counting.gaps = sites->gaps[trace->threads.items[thread].process];
        /* Only ranks have edges. */
        counting.gaps.is_partial |= process_of_thread(trace, thread)->header.rank < 0;
        error = trace_pass(trace_read_thread(trace, thread, READ_TYPES), visit, &counting);
    }
    free(counting.stack.items);
    free(counting.open);
    return error;
}

int sites_read(struct sites *sites)
{
    struct progress_of_partitions progress = {.error = count_calls(sites)};
    struct site_sums more;
    uint32_t name;

    for (name = 0; !is_root() && name < sites->trace->names.count; name++) {
        if (sites->by_name[name].calls) {
            SEND_TO(ROOT, name);
            SEND_TO(ROOT, sites->by_name[name]);
        }
    }
    for (struct packets received = partitions_exchange(&progress);
         TAKE(&received, &name) && TAKE(&received, &more);)
        add_sums(&sites->by_name[name], more);
    return progress.error;
}

void sites_free(struct sites *sites)
{
    free(sites->by_name);
    free(sites->gaps);
}
