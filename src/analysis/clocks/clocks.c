#include "analysis/clocks/clocks.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/clocks/evidence.h"
#include "analysis/pass.h"
#include "base/number.h"

/* Decades. Beyond it, corrected times could overflow. */
#define ALIGNED_TIME_MAX (INT64_C(1) << 60)

enum {
    REPAIRS_MAX = 2,
    WANDER_NOTICED_NS = 1000 /* less comes from the errors of the lines alone */
};

static struct clock_facts stored_facts(const struct trace_process *process, uint32_t node)
{
    /* Compensation gives each file a sync, with no uncertainty if its node was not aligned. */
    bool is_measured = node == 0 || (process->header.sync_count && process->clock_uncertainty_ns);

    return (struct clock_facts){.offset_ns = process->clock_offset_ns,
                                .drift = process->clock_drift,
                                .uncertainty_ns = process->clock_uncertainty_ns,
                                .is_measured = is_measured,
                                .is_aligned = is_measured || process->clock_uncertainty_ns};
}

/* After the nodes' clocks have changed. */
static void start_at_zero(struct clocks *clocks, const struct trace *trace)
{
    int64_t origin = INT64_MAX;

    for (uint32_t i = 0; i < trace->processes.count; i++)
        origin = MIN(origin, trace_corrected_time(clocks->by_node.items[clocks->nodes[i]],
                                                  trace->processes.items[i].start));
    EACH (clock, &clocks->by_node) {
        if (origin && !clock->count)
            *clock = (struct trace_clock){NEW(struct trace_knot, 1), 1};
        for (size_t i = 0; i < clock->count; i++)
            clock->knots[i].corrected -= origin;
    }
    clocks->end = 0;
    clocks->unaligned = 0;
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        clocks->by_process[i] = clocks->by_node.items[clocks->nodes[i]];
        clocks->end = MAX(clocks->end, clocks_time(clocks, i, trace->processes.items[i].end));
        if (trace->processes.items[i].header.rank >= 0 && !clocks->facts[i].is_aligned)
            clocks->unaligned++;
    }
}

void clocks_open(struct clocks *clocks, const struct trace *trace)
{
    size_t count = trace->processes.count;
    struct tare_map numbers = {0};

    *clocks = (struct clocks){.by_process = NEW(struct trace_clock, count),
                              .facts = NEW(struct clock_facts, count),
                              .nodes = NEW(uint32_t, count)};
    for (size_t i = 0; i < count; i++) {
        uint64_t domain = trace->processes.items[i].header.clock_domain;
        clocks->nodes[i] = map_index(&numbers, domain, 0, clocks->by_node.count);
        GROW(&clocks->by_node, clocks->nodes[i] + 1);
        clocks->facts[i] = stored_facts(&trace->processes.items[i], clocks->nodes[i]);
    }
    tare_map_free(&numbers);
    start_at_zero(clocks, trace);
}

void clocks_close(struct clocks *clocks)
{
    EACH (clock, &clocks->by_node)
        free(clock->knots);
    free(clocks->by_node.items);
    free(clocks->by_process);
    free(clocks->facts);
    free(clocks->nodes);
}

/* The state of clocks_align. */
struct alignment {
    struct clocks *clocks;
    struct trace *trace;
    struct evidence evidence;
    struct message_counts counts;
    double wander; /* the most by which a repair has made one node's shift vary over the run */
};

static int read_evidence(struct alignment *alignment, const struct edge_consumer *consumer)
{
    static const struct edge_consumer nobody;

    evidence_close(&alignment->evidence);
    evidence_open(&alignment->evidence, alignment->trace, alignment->clocks);
    struct order_consumer order = evidence_consumer(&alignment->evidence);
    int error = messages_read(alignment->trace, alignment->clocks->by_process,
                              consumer ? consumer : &nobody, &order, &alignment->counts);
    evidence_merge_counts(&alignment->evidence);
    return error;
}

static void repair(struct alignment *alignment, const struct evidence *evidence)
{
    alignment->wander = fmax(alignment->wander, clocks_repair(alignment->clocks, evidence));
    start_at_zero(alignment->clocks, alignment->trace);
}

/* The evidence of the stored clocks shows most of what the lines leave out of order, and mending
 * that now saves a pass. */
static void fit_lines(struct alignment *alignment)
{
    const struct trace_clock *nodes = alignment->clocks->by_node.items;
    struct evidence moved;

    evidence_merge_pairs(&alignment->evidence);
    evidence_drop_outliers(&alignment->evidence);
    clocks_fit_lines(alignment->clocks, &alignment->evidence);
    start_at_zero(alignment->clocks, alignment->trace);
    evidence_open(&moved, alignment->trace, alignment->clocks);
    EACH (entry, &alignment->evidence.pairs) {
        const struct node_pair *pair = *entry;
        for (const struct delay_proof *proof = pair->proofs;
             proof < pair->proofs + COUNT_OF(pair->proofs); proof++) {
            if (pair->is_hint || proof->delay == INFINITY)
                continue;
            int64_t later = trace_corrected_time(nodes[pair->to], (int64_t)proof->time);
            int64_t earlier =
                trace_corrected_time(nodes[pair->from], (int64_t)(proof->time - proof->delay));
            evidence_add(&moved, pair->from, pair->to,
                         (struct delay_proof){(double)later, (double)(later - earlier)});
        }
    }
    evidence_list_pairs(&moved);
    if (moved.reversed)
        repair(alignment, &moved);
    evidence_close(&moved);
}

/* Whether the clocks were measured against each other during the run. */
static bool has_syncs(const struct trace *trace)
{
    EACH (process, &trace->processes)
        if (process->header.sync_count)
            return true;
    return false;
}

/* Compensation has aligned them, and what it has left out of order says nothing about them. */
static bool is_compensated(const struct trace *trace)
{
    EACH (process, &trace->processes)
        if (!(process->header.flags & FILE_COMPENSATED))
            return false;
    return true;
}

static void log_notices(const struct alignment *alignment)
{
    if (!is_summary(alignment->trace) && alignment->clocks->unaligned)
        tare_log(
            "the program's messages do not align the clocks of %zu of its ranks; waits between "
            "nodes are off by as much as their real-time clocks",
            alignment->clocks->unaligned);
    if (alignment->wander > WANDER_NOTICED_NS)
        tare_log("no constant shift keeps the messages in order, as when clocks wander; nodes are "
                 "shifted piece by piece, by amounts that change by up to %s",
                 tare_format_duration(alignment->wander).text);
    if (alignment->evidence.reversed)
        tare_log(
            "%" PRIu64
            " receives or collectives still seem to end before their partner starts, by up "
            "to %s; their waits end with them, and exports show such messages as taking no time",
            alignment->evidence.reversed, tare_format_duration(alignment->evidence.worst).text);
    messages_log_notices(alignment->trace, &alignment->counts);
}

int clocks_align(struct clocks *clocks, struct trace *trace, const struct edge_consumer *consumer)
{
    struct alignment alignment = {.clocks = clocks, .trace = trace};
    bool may_move =
        clocks->by_node.count > 1 && trace->end < ALIGNED_TIME_MAX && !is_compensated(trace);
    int error = 0;

    if (!has_ranks(trace))
        return 0;
    if (may_move && !has_syncs(trace)) {
        error = read_evidence(&alignment, NULL);
        if (!error)
            fit_lines(&alignment);
    }
    for (int repairs = 0; !error; repairs++) {
        error = read_evidence(&alignment, consumer);
        if (error || !may_move || !alignment.evidence.reversed_between_nodes ||
            repairs == REPAIRS_MAX)
            break;
        evidence_merge_pairs(&alignment.evidence);
        if (!evidence_drop_outliers(&alignment.evidence))
            break;
        repair(&alignment, &alignment.evidence);
    }
    if (!error && is_root())
        log_notices(&alignment);
    evidence_close(&alignment.evidence);
    return error;
}
