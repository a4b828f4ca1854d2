/* Each pair of nodes gives a rule: the shift of `to` is at least that of `from`, less the shortest
 * delay. A clock that wanders gets a shift at each border between slices, by the rules of the two
 * slices there. All the shifts between two such borders then keep the rules of that slice. */
#include <sys/param.h>

#include "analysis/clocks/evidence.h"
#include "analysis/pass.h"

#define SHIFT_MAX 1e17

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
        for (int64_t i = MAX(first - start, 0);
             !pair->is_hint && i <= MIN(last - start, SLICES + 1); i++)
            delay = fmin(delay, pair->proofs[i].delay);
        if (delay < INFINITY)
            *PUSH(found) = (struct rule){pair->from, pair->to, delay};
    }
    for (uint32_t to = 0; to < evidence->clocks->by_node.count; to++) {
        const struct node_evidence *node = &evidence->nodes[to];
        for (int64_t i = MAX(first - node->first_slice, 0);
             i <= MIN(last - node->first_slice, SLICES + 1); i++)
            if (node->reversals[i].proof.delay < 0)
                *PUSH(found) =
                    (struct rule){node->reversals[i].from, to, node->reversals[i].proof.delay};
    }
}

/* Sweeps go to and fro, since a chain of nodes may lie in either order. */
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
struct shifting {
    double *shifts;
    size_t borders, nodes;
    int64_t step;
};

static double shift_at(const struct shifting *shifting, size_t border, size_t node)
{
    const double *shifts = shifting->shifts + border * shifting->nodes;

    return shifts[node] - shifts[0];
}

static void shift_by_slices(struct shifting *shifting, const struct evidence *evidence,
                            rules *found)
{
    int64_t slices = (int64_t)((double)evidence->clocks->end / evidence->slice) + 1,
            width = slices / BORDERS_MAX + 1; /* above 1 only where nodes have run in turn */
    size_t size = shifting->nodes * sizeof(double);

    shifting->borders = slices / width + 2;
    shifting->step = width * (int64_t)evidence->slice;
    free(shifting->shifts);
    shifting->shifts = NEW(double, shifting->borders * shifting->nodes);
    for (size_t border = 0; border < shifting->borders; border++) {
        double *shifts = shifting->shifts + border * shifting->nodes;
        const double *before = border ? shifts - shifting->nodes : shifts + shifting->nodes;
        find_rules(found, evidence, ((int64_t)border - 1) * width,
                   ((int64_t)border + 1) * width - 1);
        if (move_later(found, memcpy(shifts, before, size)))
            continue;
        meet_halfway(found, memcpy(shifts, before, size));
    }
}

static struct trace_clock shifted(struct trace_clock clock, const struct shifting *shifting,
                                  size_t node)
{
    if (shifting->borders == 1) {
        struct trace_clock same = {NEW(struct trace_knot, clock.count + 1), MAX(clock.count, 1)};
        for (size_t i = 0; i < same.count; i++) {
            same.knots[i] = clock.count ? clock.knots[i] : same.knots[i];
            same.knots[i].corrected += llround(shift_at(shifting, 0, node));
        }
        return same;
    }
    struct trace_clock result = {NEW(struct trace_knot, shifting->borders), 0};
    for (size_t border = 0; border < shifting->borders; border++) {
        int64_t time = (int64_t)border * shifting->step;
        struct trace_knot knot = {trace_stored_time(clock, time),
                                  time + llround(shift_at(shifting, border, node))};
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

/* A clock whose own measurements are wrong says so in their uncertainty already. */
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
    struct shifting shifting = {NEW(double, nodes), 1, nodes, 0};
    double *furthest = NEW(double, nodes), wander = 0;
    rules found = {0};

    find_rules(&found, evidence, 0, INT64_MAX / 2);
    if (!move_later(&found, shifting.shifts))
        shift_by_slices(&shifting, evidence, &found);
    for (size_t node = 0; node < nodes; node++) {
        struct trace_clock *clock = &clocks->by_node.items[node], before = *clock;
        double low = INFINITY, high = -INFINITY;
        for (size_t border = 0; border < shifting.borders; border++) {
            low = fmin(low, shift_at(&shifting, border, node));
            high = fmax(high, shift_at(&shifting, border, node));
        }
        furthest[node] = fmax(high, -low);
        wander = fmax(wander, high - low);
        if (furthest[node] == 0)
            continue;
        *clock = shifted(before, &shifting, node);
        free(before.knots);
    }
    widen_uncertainties(clocks, evidence->trace, furthest);
    free(found.items);
    free(furthest);
    free(shifting.shifts);
    return wander;
}
