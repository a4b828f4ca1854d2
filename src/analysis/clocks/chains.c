/* Two nodes that have exchanged messages both ways get a link: a line between their clocks. Each
 * node then takes the chain of links to rank 0's node that is most certain. */
#include <math.h>

#include "analysis/clocks/evidence.h"
#include "analysis/clocks/line.h"

#define SHIFT_MAX 1e17 /* years; more comes only from a damaged file */
#define DRIFT_MAX 0.5  /* of a whole chain; likewise */

struct node_link {
    uint32_t low, high;
    struct clock_line line; /* from high's clock to low's */
};

typedef ARRAY(struct node_link) links;

static int by_time(const void *left, const void *right)
{
    const struct clock_bound *a = left, *b = right;

    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return COMPARE(a->offset, b->offset);
}

/* Of the lower node's clock against the higher one's. From malloc. */
static clock_bounds bounds_of(const struct node_pair *pair)
{
    clock_bounds bounds = {0};

    for (size_t i = 0; pair && i < COUNT_OF(pair->proofs); i++) {
        struct delay_proof proof = pair->proofs[i];
        if (proof.delay == INFINITY)
            continue;
        if (pair->from < pair->to)
            *PUSH(&bounds) = (struct clock_bound){proof.time, -proof.delay};
        else
            *PUSH(&bounds) = (struct clock_bound){proof.time - proof.delay, proof.delay};
    }
    SORT(&bounds, by_time);
    return bounds;
}

static links fit_links(const struct evidence *evidence)
{
    links found = {0};

    EACH (entry, &evidence->pairs) {
        const struct node_pair *up = *entry;
        const struct node_pair *down = evidence_find(evidence, up->to, up->from, false);
        if (up->is_hint || up->from > up->to || !down)
            continue;
        clock_bounds lower = bounds_of(up);
        clock_bounds upper = bounds_of(down);
        clock_bounds hints = bounds_of(evidence_find(evidence, up->from, up->to, true));
        *PUSH(&found) = (struct node_link){
            .low = up->from,
            .high = up->to,
            .line = clock_fit(lower, upper, hints, (double)evidence->trace->end)};
        free(lower.items);
        free(upper.items);
        free(hints.items);
    }
    return found;
}

/* Takes `step` and then `known` in place of `line`, if that is more certain. Each step adds 1 ns,
 * so that going round in a circle never is. */
static bool improve(struct clock_line *line, struct clock_line step, struct clock_line known)
{
    struct clock_line chain = {.scale = known.scale * step.scale,
                               .shift = known.scale * step.shift + known.shift,
                               .uncertainty = known.uncertainty + step.uncertainty + 1};
    bool better = chain.uncertainty < line->uncertainty && fabs(chain.shift) < SHIFT_MAX &&
                  fabs(chain.scale - 1) < DRIFT_MAX;

    if (better)
        *line = chain;
    return better;
}

/* A node's uncertainty stays infinite if no chain leads to it from a node that has a line. */
static void follow_links(const links *all, struct clock_line *lines)
{
    for (bool changed = true; changed;) {
        changed = false;
        EACH (link, all) {
            struct clock_line down = link->line;
            struct clock_line up = {1 / down.scale, -down.shift / down.scale, down.uncertainty};
            changed |= improve(&lines[link->high], down, lines[link->low]);
            changed |= improve(&lines[link->low], up, lines[link->high]);
        }
    }
}

static struct trace_clock clock_along(struct clock_line line, int64_t end)
{
    struct trace_clock clock = {NEW(struct trace_knot, 2), 2};

    clock.knots[0] = (struct trace_knot){0, llround(line.shift)};
    clock.knots[1] =
        (struct trace_knot){end, end + llround(line.shift + (line.scale - 1) * (double)end)};
    return clock;
}

/* What its raw clock read at time 0 of rank 0's. */
static uint64_t raw_origin(const struct trace_process *process, struct clock_line line)
{
    return process->header.first.ns - process->anchor_time -
           llround(line.shift + (line.scale - 1) * (double)process->anchor_time);
}

static void note_facts(struct clocks *clocks, const struct trace *trace,
                       const struct clock_line *lines)
{
    const struct trace_process *processes = trace->processes.items;

    for (size_t i = 0; i < trace->processes.count; i++) {
        struct clock_line line = lines[clocks->nodes[i]];
        if (clocks->nodes[i] && line.uncertainty < SHIFT_MAX)
            clocks->facts[i] =
                (struct clock_facts){.offset_ns = (int64_t)(raw_origin(&processes[i], line) -
                                                            raw_origin(processes, lines[0])),
                                     .drift = 1 / line.scale - 1,
                                     .uncertainty_ns = (uint64_t)ceil(line.uncertainty),
                                     .is_aligned = true};
    }
}

void clocks_fit_lines(struct clocks *clocks, const struct evidence *evidence)
{
    struct clock_line *lines = NEW(struct clock_line, clocks->by_node.count);
    links all = fit_links(evidence);

    for (size_t node = 0; node < clocks->by_node.count; node++)
        lines[node] =
            (struct clock_line){.scale = 1, .shift = 0, .uncertainty = node ? INFINITY : 0};
    follow_links(&all, lines);
    note_facts(clocks, evidence->trace, lines);
    /* Nodes that have no chain to rank 0, as those of another job, are aligned among themselves. */
    EACH (link, &all) {
        if (lines[link->low].uncertainty == INFINITY) {
            lines[link->low].uncertainty = 0;
            follow_links(&all, lines);
        }
    }
    for (size_t node = 0; node < clocks->by_node.count; node++)
        if (lines[node].scale != 1 || lines[node].shift != 0)
            clocks->by_node.items[node] = clock_along(lines[node], evidence->trace->end + 2);
    free(all.items);
    free(lines);
}
