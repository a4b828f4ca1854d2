/* A node here is a clock domain. Two nodes that have exchanged messages both ways get a line
 * between their clocks, and each node takes the chain of lines to rank 0's that is most certain. */
#include "analysis/clocks.h"

#include <math.h>

#include "analysis/clock_fit.h"

#define SHIFT_MAX 1e17 /* years; more comes only from a damaged file */

/* Of the clock of node `high` against that of node `low`. */
struct evidence {
    uint32_t low, high;
    bool is_upper;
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
        from < to ? (struct evidence){from, to, false, {(double)later.time, -delay}}
                  : (struct evidence){to, from, true, {(double)earlier.time, delay}};
}

/* In the others, some pairs of members may have nothing to exchange, and need not wait. */
static bool waits_for_all(const struct collective *collective, const struct member *member)
{
    switch (collective->operation) {
    case COLLECTIVE_BARRIER:
        return true;
    case COLLECTIVE_BCAST:
    case COLLECTIVE_GATHER:
    case COLLECTIVE_SCATTER:
    case COLLECTIVE_ALLGATHER:
    case COLLECTIVE_ALLTOALL:
    case COLLECTIVE_ALLREDUCE:
    case COLLECTIVE_REDUCE:
    case COLLECTIVE_REDUCE_SCATTER_BLOCK:
        return member->sent || member->received;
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
        if (!waits_for_all(collective, member))
            continue;
        if (member_gives(collective, other) && member_takes(collective, member))
            add_order(alignment, other->started, member->done);
        if (member_gives(collective, member) && member_takes(collective, other))
            add_order(alignment, member->started, other->done);
    }
    free(chosen);
}

static int by_nodes_side_and_time(const void *left, const void *right)
{
    const struct evidence *a = left, *b = right;

    return a->low != b->low             ? COMPARE(a->low, b->low)
           : a->high != b->high         ? COMPARE(a->high, b->high)
           : a->is_upper != b->is_upper ? COMPARE(a->is_upper, b->is_upper)
                                        : COMPARE(a->bound.time, b->bound.time);
}

static void fit_links(struct alignment *alignment)
{
    ARRAY(struct clock_bound) sides[2] = {0};

    SORT(&alignment->evidence, by_nodes_side_and_time);
    EACH (one, &alignment->evidence) {
        *PUSH(&sides[one->is_upper]) = one->bound;
        if (one + 1 < alignment->evidence.items + alignment->evidence.count &&
            one[1].low == one->low && one[1].high == one->high)
            continue;
        if (sides[0].count && sides[1].count)
            *PUSH(&alignment->links) =
                (struct link){one->low, one->high,
                              clock_fit(sides[0].items, sides[0].count, sides[1].items,
                                        sides[1].count, (double)alignment->trace->end)};
        sides[0].count = sides[1].count = 0;
    }
    free(sides[0].items);
    free(sides[1].items);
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
