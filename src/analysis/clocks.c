/* A node here is a clock domain. Two nodes that have exchanged messages both ways get a line
 * between their clocks, and each node takes the chain of lines to rank 0's that is most certain. */
#include "analysis/clocks.h"

#include <math.h>

#include "analysis/clock_fit.h"

#define SHIFT_MAX 1e17 /* years; more comes only from a damaged file */

enum evidence_kind {
    AT_LEAST,
    AT_MOST,
    ABOUT,
    EVIDENCE_KINDS
};

/* Of the clock of node `high` against that of node `low`. */
struct evidence {
    uint32_t low, high;
    enum evidence_kind kind;
    struct clock_bound bound;
};

struct link {
    uint32_t low, high;
    struct clock_line line; /* from high's clock to low's */
};

struct alignment {
    const struct trace *trace;
    uint32_t *nodes; /* by process; the lowest rank's is 0 */
    uint32_t node_count;
    ARRAY(struct evidence) evidence;
    ARRAY(struct link) links;
};

static struct alignment alignment_of(const struct trace *trace)
{
    struct alignment alignment = {.trace = trace, .nodes = NEW(uint32_t, trace->processes.count)};
    struct tare_map numbers = {0};

    for (size_t i = 0; i < trace->processes.count; i++) {
        uint64_t *number = map_at(&numbers, trace->processes.items[i].header.clock_domain, 0);
        *number = *number ? *number : ++alignment.node_count;
        alignment.nodes[i] = *number - 1;
    }
    tare_map_free(&numbers);
    return alignment;
}

static uint32_t node_of(const struct alignment *alignment, struct message_point point)
{
    return alignment->nodes[alignment->trace->threads.items[point.thread].process];
}

static bool proves_order(const struct message *message)
{
    return is_matched(message) && !message->uncertain;
}

static void add_order(struct alignment *alignment, struct message_point earlier,
                      struct message_point later)
{
    uint32_t from = node_of(alignment, earlier), to = node_of(alignment, later);
    double delay = (double)(later.time - earlier.time);

    if (!earlier.known || !later.known || from == to)
        return;
    *PUSH(&alignment->evidence) =
        from < to ? (struct evidence){from, to, AT_LEAST, {(double)later.time, -delay}}
                  : (struct evidence){to, from, AT_MOST, {(double)earlier.time, delay}};
}

static void add_same_moment(struct alignment *alignment, struct message_point a,
                            struct message_point b)
{
    struct message_point low = node_of(alignment, a) < node_of(alignment, b) ? a : b,
                         high = node_of(alignment, a) < node_of(alignment, b) ? b : a;

    if (a.known && b.known && node_of(alignment, a) != node_of(alignment, b))
        *PUSH(&alignment->evidence) =
            (struct evidence){node_of(alignment, low),
                              node_of(alignment, high),
                              ABOUT,
                              {(double)high.time, (double)(low.time - high.time)}};
}

/* Members that have nothing to exchange need not wait for each other. */
static bool must_wait(const struct collective *collective, const struct member *taker,
                      const struct member *giver)
{
    if (!member_gives(collective, giver) || !member_takes(collective, taker))
        return false;
    switch (collective->operation) {
    case COLLECTIVE_BARRIER:
        return true;
    case COLLECTIVE_BCAST:
    case COLLECTIVE_SCATTER:
    case COLLECTIVE_SCATTERV:
    case COLLECTIVE_ALLTOALL:
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_REDUCE_SCATTER_BLOCK:
        return taker->received;
    case COLLECTIVE_GATHER:
    case COLLECTIVE_GATHERV:
    case COLLECTIVE_ALLGATHER:
    case COLLECTIVE_ALLGATHERV:
    case COLLECTIVE_REDUCE:
    case COLLECTIVE_ALLREDUCE:
        return giver->sent;
    case COLLECTIVE_SCAN:
    case COLLECTIVE_EXSCAN:
        return giver->sent && giver->rank < taker->rank;
    default:
        return false;
    }
}

/* Each member is compared with one other: the root, or else the first. */
static void add_collectives(struct alignment *alignment, const struct exchange *exchange)
{
    const struct member **chosen = NEW(const struct member *, exchange->collectives.count);

    EACH (member, &exchange->members)
        if (!chosen[member->collective] || member->is_root)
            chosen[member->collective] = member;
    EACH (member, &exchange->members) {
        const struct collective *collective = &exchange->collectives.items[member->collective];
        const struct member *other = chosen[member->collective];
        if (must_wait(collective, member, other))
            add_order(alignment, other->started, member->done);
        if (must_wait(collective, other, member))
            add_order(alignment, member->started, other->done);
        if (collective->blocking && collective->flow == FLOW_ALL_TO_ALL)
            add_same_moment(alignment, member->done, other->done);
    }
    free(chosen);
}

static int by_nodes_kind_and_time(const void *left, const void *right)
{
    const struct evidence *a = left, *b = right;

    return a->low != b->low     ? COMPARE(a->low, b->low)
           : a->high != b->high ? COMPARE(a->high, b->high)
           : a->kind != b->kind ? COMPARE(a->kind, b->kind)
                                : COMPARE(a->bound.time, b->bound.time);
}

static void fit_links(struct alignment *alignment)
{
    clock_bounds found[EVIDENCE_KINDS] = {0};

    SORT(&alignment->evidence, by_nodes_kind_and_time);
    EACH (one, &alignment->evidence) {
        *PUSH(&found[one->kind]) = one->bound;
        if (one + 1 < alignment->evidence.items + alignment->evidence.count &&
            one[1].low == one->low && one[1].high == one->high)
            continue;
        if (found[AT_LEAST].count && found[AT_MOST].count)
            *PUSH(&alignment->links) =
                (struct link){one->low, one->high,
                              clock_fit(found[AT_LEAST], found[AT_MOST], found[ABOUT],
                                        (double)alignment->trace->end)};
        for (int kind = 0; kind < EVIDENCE_KINDS; kind++)
            found[kind].count = 0;
    }
    for (int kind = 0; kind < EVIDENCE_KINDS; kind++)
        free(found[kind].items);
}

/* Takes `step` and then `known` in place of `line`, if that is more certain. */
static bool improve(struct clock_line *line, struct clock_line step, struct clock_line known)
{
    struct clock_line chain = {known.scale * step.scale, known.scale * step.shift + known.shift,
                               known.uncertainty + step.uncertainty + 1};
    bool better = chain.uncertainty < line->uncertainty && fabs(chain.shift) < SHIFT_MAX &&
                  fabs(chain.scale - 1) < 0.5;

    if (better)
        *line = chain;
    return better;
}

/* By node, to the clock of `first`. The uncertainty is infinite where no chain leads there. */
static void follow_links(const struct alignment *alignment, struct clock_line *lines,
                         uint32_t first)
{
    for (uint32_t i = 0; i < alignment->node_count; i++)
        lines[i] = (struct clock_line){1, 0, i == first ? 0 : INFINITY};
    for (bool changed = true; changed;) {
        changed = false;
        EACH (link, &alignment->links) {
            struct clock_line down = link->line,
                              up = {1 / down.scale, -down.shift / down.scale, down.uncertainty};
            changed |= improve(&lines[link->high], down, lines[link->low]);
            changed |= improve(&lines[link->low], up, lines[link->high]);
        }
    }
}

/* Nodes that have no chain to rank 0, as those of another job, are aligned among themselves. */
static void correct_trace(const struct alignment *alignment, struct trace *trace)
{
    struct trace_correction *by_node = NEW(struct trace_correction, alignment->node_count),
                            *by_process = NEW(struct trace_correction, trace->processes.count);
    struct clock_line *lines = NEW(struct clock_line, alignment->node_count);
    bool *placed = NEW(bool, alignment->node_count);

    EACH (link, &alignment->links) {
        if (placed[link->low])
            continue;
        follow_links(alignment, lines, link->low);
        for (uint32_t i = 0; i < alignment->node_count; i++) {
            if (placed[i] || !(lines[i].uncertainty < SHIFT_MAX))
                continue;
            placed[i] = true;
            by_node[i] = (struct trace_correction){
                lines[i].shift, lines[i].scale - 1,
                link->low == 0 ? (uint64_t)ceil(lines[i].uncertainty) : 0};
        }
    }
    for (size_t i = 0; i < trace->processes.count; i++)
        by_process[i] = by_node[alignment->nodes[i]];
    trace_correct(trace, by_process);
    free(placed);
    free(lines);
    free(by_process);
    free(by_node);
}

bool clocks_estimate(const struct exchange *exchange, struct trace *trace)
{
    EACH (process, &trace->processes)
        if (process->header.sync_count)
            return false;
    struct alignment alignment = alignment_of(trace);

    if (alignment.node_count > 1) {
        EACH (message, &exchange->messages)
            if (proves_order(message))
                add_order(&alignment, message->sent, message->received);
        add_collectives(&alignment, exchange);
        fit_links(&alignment);
    }
    if (alignment.links.count)
        correct_trace(&alignment, trace);
    free(alignment.nodes);
    free(alignment.evidence.items);
    free(alignment.links.items);
    return alignment.links.count;
}

/* By node. False if none is needed or none helps, as when clocks have wandered. */
static bool find_shifts(const struct alignment *alignment, const struct exchange *exchange,
                        int64_t *shifts)
{
    for (size_t round = 0; round <= alignment->node_count; round++) {
        bool moved = false;
        EACH (message, &exchange->messages) {
            if (!proves_order(message))
                continue;
            uint32_t from = node_of(alignment, message->sent),
                     to = node_of(alignment, message->received);
            int64_t late = message->sent.time - message->received.time;
            if (from == to || late <= shifts[to] - shifts[from])
                continue;
            if (late > alignment->trace->end - shifts[from])
                return false;
            shifts[to] = shifts[from] + late;
            moved = true;
        }
        if (!moved)
            return round > 0;
    }
    return false;
}

bool clocks_keep_order(const struct exchange *exchange, struct trace *trace)
{
    struct alignment alignment = alignment_of(trace);
    int64_t *by_node = NEW(int64_t, alignment.node_count),
            *by_process = NEW(int64_t, trace->processes.count);
    bool moves = alignment.node_count > 1 && find_shifts(&alignment, exchange, by_node);

    for (size_t i = 0; moves && i < trace->processes.count; i++) {
        struct trace_process *process = &trace->processes.items[i];
        by_process[i] = by_node[alignment.nodes[i]];
        if (process->clock_uncertainty_ns && !process->header.sync_count)
            process->clock_uncertainty_ns += llabs(by_process[i] - by_node[0]);
    }
    if (moves)
        trace_shift(trace, by_process);
    free(by_process);
    free(by_node);
    free(alignment.nodes);
    return moves;
}

bool clock_is_measured(const struct trace *trace, const struct trace_process *process)
{
    /* Compensation gives each file a sync, with no uncertainty if its node was not aligned. */
    return (process->header.sync_count && process->clock_uncertainty_ns) ||
           process->header.clock_domain == trace->processes.items->header.clock_domain;
}

bool clock_is_aligned(const struct trace *trace, const struct trace_process *process)
{
    return clock_is_measured(trace, process) || process->clock_uncertainty_ns;
}

size_t clocks_count_unaligned(const struct trace *trace)
{
    size_t count = 0;

    EACH (process, &trace->processes)
        count += process->header.rank >= 0 && !clock_is_aligned(trace, process);
    return count;
}
