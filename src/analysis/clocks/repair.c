/* Shifts clocks so that no message arrives before it is sent. Each pair of nodes gives a rule: the
 * shift of `to` is at least that of `from`, less the shortest delay. If no constant shifts keep all
 * rules, a clock wanders. Each node then gets a shift at each border between slices, by the rules
 * of the two slices there, so that the shifts between two borders keep the rules of that slice. */
#include <assert.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/clocks/evidence.h"

#define SHIFT_MAX 1e17 /* years; more comes only from a damaged file */

enum {
    SWEEPS_MAX = 64, /* so the time follows the pairs, also where no shifts keep all rules */
    COMPROMISE_SWEEPS = 16,
    MARGIN_NS = 2, /* for the rounding of both times */
    BORDERS_MAX = 4 * SLICES
};

struct rule {
    uint32_t from, to;
    double delay;
};

typedef ARRAY(struct rule) rules;

/* For the slices from `first` to `last`. */
static void find_rules(rules *found, const struct evidence *evidence, int64_t first, int64_t last)
{
    found->count = 0;
    EACH (entry, &evidence->pairs) {
        const struct node_pair *pair = *entry;
        int64_t start = evidence->nodes[pair->to].first_slice;
        double delay = INFINITY;
        if (pair->is_hint)
            continue;
        for (int64_t i = MAX(first - start, 0); i <= MIN(last - start, NODE_SLICES - 1); i++)
            delay = fmin(delay, pair->proofs[i].delay);
        if (delay < INFINITY)
            *PUSH(found) = (struct rule){.from = pair->from, .to = pair->to, .delay = delay};
    }
    for (uint32_t to = 0; to < evidence->clocks->by_node.count; to++) {
        const struct node_evidence *node = &evidence->nodes[to];
        for (int64_t i = MAX(first - node->first_slice, 0);
             i <= MIN(last - node->first_slice, NODE_SLICES - 1); i++)
            if (node->reversals[i].proof.delay < 0)
                *PUSH(found) = (struct rule){.from = node->reversals[i].from,
                                             .to = to,
                                             .delay = node->reversals[i].proof.delay};
    }
}

/* Raises shifts until they keep all rules, and returns whether they do. It sweeps through the rules
 * forwards and backwards in turn, since a chain of nodes may lie in either order. */
static bool move_later(const rules *all, double *shifts)
{
    for (int sweep = 0; sweep < SWEEPS_MAX; sweep++) {
        bool moved = false;
        for (size_t i = 0; i < all->count; i++) {
            struct rule rule = all->items[sweep % 2 ? all->count - 1 - i : i];
            if (shifts[rule.to] + rule.delay >= shifts[rule.from])
                continue;
            shifts[rule.to] = shifts[rule.from] - rule.delay + MARGIN_NS;
            if (shifts[rule.to] > SHIFT_MAX)
                return false;
            moved = true;
        }
        if (!moved)
            return true;
    }
    return false;
}

/* Where the rules contradict each other, both nodes of a broken one give way by half. */
static void meet_halfway(const rules *all, double *shifts)
{
    for (int sweep = 0; sweep < COMPROMISE_SWEEPS; sweep++) {
        EACH (rule, all) {
            double half = fmax(shifts[rule->from] - shifts[rule->to] - rule->delay, 0) / 2;
            shifts[rule->to] = fmin(shifts[rule->to] + half, SHIFT_MAX);
            shifts[rule->from] = fmax(shifts[rule->from] - half, -SHIFT_MAX);
        }
    }
}

/* `shifts` has the nodes' at each of the borders, which lie `step` apart from time 0. */
struct shift_table {
    double *shifts;
    size_t borders, nodes;
    int64_t step;
};

/* Against node 0, which stays where it is. */
static double shift_at(const struct shift_table *table, size_t border, size_t node)
{
    const double *shifts = table->shifts + border * table->nodes;

    assert(border < table->borders && node < table->nodes);
    return shifts[node] - shifts[0];
}

static void shift_by_slices(struct shift_table *table, const struct evidence *evidence,
                            rules *found)
{
    int64_t slices = (int64_t)((double)evidence->clocks->end / evidence->slice) + 1;
    int64_t width = slices / BORDERS_MAX + 1; /* above 1 only where nodes have run in turn */
    size_t size = table->nodes * sizeof(double);
    double *no_shifts = NEW(double, table->nodes);

    table->borders = slices / width + 2;
    table->step = width * (int64_t)evidence->slice;
    free(table->shifts);
    table->shifts = NEW(double, table->borders * table->nodes);
    for (size_t border = 0; border < table->borders; border++) {
        double *shifts = table->shifts + border * table->nodes;
        const double *before = border ? shifts - table->nodes : no_shifts;
        find_rules(found, evidence, ((int64_t)border - 1) * width,
                   ((int64_t)border + 1) * width - 1);
        memcpy(shifts, before, size);
        if (!move_later(found, shifts)) {
            memcpy(shifts, before, size);
            meet_halfway(found, shifts);
        }
    }
    free(no_shifts);
}

/* A clock without knots changes nothing, as does one with a knot of zeros. */
static struct trace_clock shifted_evenly(struct trace_clock clock, int64_t shift)
{
    struct trace_clock result = {NEW(struct trace_knot, clock.count + 1), MAX(clock.count, 1)};

    for (size_t i = 0; i < clock.count; i++)
        result.knots[i] = clock.knots[i];
    for (size_t i = 0; i < result.count; i++)
        result.knots[i].corrected += shift;
    return result;
}

static struct trace_clock shifted(struct trace_clock clock, const struct shift_table *table,
                                  size_t node)
{
    if (table->borders == 1)
        return shifted_evenly(clock, llround(shift_at(table, 0, node)));
    struct trace_clock result = {NEW(struct trace_knot, table->borders), 0};

    for (size_t border = 0; border < table->borders; border++) {
        int64_t time = (int64_t)border * table->step;
        struct trace_knot knot = {trace_stored_time(clock, time),
                                  time + llround(shift_at(table, border, node))};
        const struct trace_knot *last = result.count ? &result.knots[result.count - 1] : NULL;
        if (last && knot.stored <= last->stored)
            continue;
        if (last) /* no clock stops or runs backwards */
            knot.corrected =
                MAX(knot.corrected, last->corrected + (knot.stored - last->stored + 1) / 2);
        result.knots[result.count++] = knot;
    }
    return result;
}

/* By how far each node was shifted. A clock that was measured during the run is left out, since its
 * uncertainty already shows if those measurements disagree. */
static void widen_uncertainties(struct clocks *clocks, const struct trace *trace,
                                const double *furthest)
{
    for (size_t i = 0; i < trace->processes.count; i++)
        if (clocks->facts[i].uncertainty_ns && !trace->processes.items[i].header.sync_count)
            clocks->facts[i].uncertainty_ns += (uint64_t)furthest[clocks->nodes[i]];
}

double clocks_repair(struct clocks *clocks, const struct evidence *evidence)
{
    size_t nodes = clocks->by_node.count;
    struct shift_table table = {.shifts = NEW(double, nodes), .borders = 1, .nodes = nodes};
    double *furthest = NEW(double, nodes);
    double wander = 0;
    rules found = {0};

    find_rules(&found, evidence, 0, INT64_MAX / 2);
    if (!move_later(&found, table.shifts))
        shift_by_slices(&table, evidence, &found);
    for (size_t node = 0; node < nodes; node++) {
        struct trace_clock *clock = &clocks->by_node.items[node], before = *clock;
        double low = INFINITY, high = -INFINITY;
        for (size_t border = 0; border < table.borders; border++) {
            low = fmin(low, shift_at(&table, border, node));
            high = fmax(high, shift_at(&table, border, node));
        }
        furthest[node] = fmax(high, -low);
        wander = fmax(wander, high - low);
        if (furthest[node] == 0)
            continue;
        *clock = shifted(before, &table, node);
        free(before.knots);
    }
    widen_uncertainties(clocks, evidence->trace, furthest);
    free(found.items);
    free(furthest);
    free(table.shifts);
    return wander;
}
