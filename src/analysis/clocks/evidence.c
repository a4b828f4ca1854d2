#include "analysis/clocks/evidence.h"

#include <math.h>
#include <sys/param.h>

void evidence_open(struct evidence *evidence, const struct trace *trace,
                   const struct clocks *clocks)
{
    int64_t *starts = NEW(int64_t, clocks->by_node.count);
    int64_t longest = 0;

    for (size_t node = 0; node < clocks->by_node.count; node++)
        starts[node] = INT64_MAX;
    for (uint32_t i = 0; i < trace->processes.count; i++)
        starts[clocks->nodes[i]] =
            MIN(starts[clocks->nodes[i]], clocks_time(clocks, i, trace->processes.items[i].start));
    for (uint32_t i = 0; i < trace->processes.count; i++)
        longest = MAX(longest, clocks_time(clocks, i, trace->processes.items[i].end) -
                                   starts[clocks->nodes[i]]);
    int64_t slice = longest / SLICES + 2;
    *evidence = (struct evidence){.trace = trace,
                                  .clocks = clocks,
                                  .slice = (double)slice,
                                  .nodes = NEW(struct node_evidence, clocks->by_node.count)};
    for (size_t node = 0; node < clocks->by_node.count; node++)
        evidence->nodes[node].first_slice = starts[node] / slice;
    free(starts);
}

void evidence_close(struct evidence *evidence)
{
    EACH_LIST (entry, &evidence->table)
        free(entry->first);
    free(evidence->pairs.items);
    free(evidence->table.entries);
    free(evidence->nodes);
}

static struct list_key key_of(uint32_t from, uint32_t to, bool is_hint)
{
    return (struct list_key){from, (uint64_t)to << 1 | is_hint};
}

struct node_pair *evidence_find(const struct evidence *evidence, uint32_t from, uint32_t to,
                                bool is_hint)
{
    const struct list *entry = list_find(&evidence->table, key_of(from, to, is_hint));

    return entry ? entry->first : NULL;
}

/* A node keeps the partners for which this is lowest: node 0, with which all are aligned, and then
 * any. A hash makes that choice even, and the same in every partition. */
static uint64_t priority_of(uint32_t a, uint32_t b)
{
    if (a == 0 || b == 0)
        return a + b;
    uint64_t mixed = ((uint64_t)MIN(a, b) << 32 | MAX(a, b)) * HASH_MULTIPLIER;

    return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
}

static bool has_partner(const struct evidence *evidence, uint32_t node, uint32_t partner)
{
    for (uint32_t i = 0; i < evidence->nodes[node].partner_count; i++)
        if (evidence->nodes[node].partners[i] == partner)
            return true;
    return false;
}

static void drop_pairs(struct evidence *evidence, uint32_t a, uint32_t b)
{
    struct list_key keys[] = {key_of(a, b, false), key_of(b, a, false),
                              key_of(MIN(a, b), MAX(a, b), true)};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct list *entry = list_find(&evidence->table, keys[i]);
        if (!entry)
            continue;
        free(entry->first);
        list_remove(&evidence->table, entry);
    }
}

/* Returns whether the node has the partner afterwards. Its partners are sorted by priority_of. */
static bool offer(struct evidence *evidence, uint32_t node, uint32_t partner)
{
    uint32_t *partners = evidence->nodes[node].partners;
    uint32_t *count = &evidence->nodes[node].partner_count;
    uint64_t priority = priority_of(node, partner);

    if (*count == PARTNERS && priority > priority_of(node, partners[PARTNERS - 1]))
        return false;
    if (has_partner(evidence, node, partner))
        return true;
    if (*count == PARTNERS) {
        uint32_t dropped = partners[--*count];
        if (!has_partner(evidence, dropped, node))
            drop_pairs(evidence, node, dropped);
    }
    uint32_t place = (*count)++;
    for (; place && priority < priority_of(node, partners[place - 1]); place--)
        partners[place] = partners[place - 1];
    partners[place] = partner;
    return true;
}

bool evidence_offer(struct evidence *evidence, uint32_t a, uint32_t b)
{
    bool has_b = offer(evidence, a, b);
    bool has_a = offer(evidence, b, a);

    return has_a || has_b;
}

/* NULL if it is not kept. */
static struct node_pair *pair_of(struct evidence *evidence, uint32_t from, uint32_t to,
                                 bool is_hint)
{
    struct node_pair *pair = evidence_find(evidence, from, to, is_hint);

    if (MOSTLY(pair))
        return pair;
    if (!evidence_offer(evidence, from, to))
        return NULL;
    pair = must(malloc(sizeof *pair));
    list_add(&evidence->table, key_of(from, to, is_hint))->first = pair;
    *pair = (struct node_pair){.from = from, .to = to, .is_hint = is_hint};
    for (size_t i = 0; i < COUNT_OF(pair->proofs); i++)
        pair->proofs[i] = (struct delay_proof){INFINITY, INFINITY};
    return pair;
}

/* The shortest delay is best. Of hints that would be no fair sample, so there the earliest is. */
static bool is_better(struct delay_proof added, struct delay_proof kept, bool is_hint)
{
    if (is_hint && added.time != kept.time)
        return added.time < kept.time;
    if (added.delay != kept.delay)
        return added.delay < kept.delay;
    return added.time < kept.time;
}

void evidence_keep(struct evidence *evidence, uint32_t from, uint32_t to, struct delay_proof proof,
                   bool is_hint)
{
    int64_t slice = (int64_t)(proof.time / evidence->slice) - evidence->nodes[to].first_slice;
    struct node_pair *pair = pair_of(evidence, from, to, is_hint);

    slice = MIN(MAX(slice, 0), NODE_SLICES - 1);
    if (pair && is_better(proof, pair->proofs[slice], is_hint))
        pair->proofs[slice] = proof;
    if (is_hint || proof.delay >= 0)
        return;
    struct reversal *worst = &evidence->nodes[to].reversals[slice];
    if (is_better(proof, worst->proof, false) ||
        (!is_better(worst->proof, proof, false) && from < worst->from))
        *worst = (struct reversal){proof, from};
}

void evidence_add(struct evidence *evidence, uint32_t from, uint32_t to, struct delay_proof proof)
{
    if (proof.delay < 0) {
        evidence->reversed++;
        if (from != to)
            evidence->reversed_between_nodes++;
        evidence->worst = fmax(evidence->worst, -proof.delay);
    }
    if (from != to)
        evidence_keep(evidence, from, to, proof, false);
}

static uint32_t node_of(const struct evidence *evidence, struct point point)
{
    return evidence->clocks->nodes[evidence->trace->threads.items[thread_of(point)].process];
}

static void add_order(void *evidence, struct point earlier, struct point later)
{
    evidence_add(evidence, node_of(evidence, earlier), node_of(evidence, later),
                 (struct delay_proof){later.time, later.time - earlier.time});
}

static void keep_hint(struct evidence *evidence, struct point on_lower_node, struct point on_higher)
{
    evidence_keep(evidence, node_of(evidence, on_lower_node), node_of(evidence, on_higher),
                  (struct delay_proof){on_higher.time, on_higher.time - on_lower_node.time}, true);
}

static void add_hint(void *evidence, struct point a, struct point b)
{
    if (node_of(evidence, a) < node_of(evidence, b))
        keep_hint(evidence, a, b);
    else if (node_of(evidence, b) < node_of(evidence, a))
        keep_hint(evidence, b, a);
}

struct order_consumer evidence_consumer(struct evidence *evidence)
{
    return (struct order_consumer){.context = evidence, .ordered = add_order, .together = add_hint};
}

static int by_nodes(const void *left, const void *right)
{
    const struct node_pair *a = *(struct node_pair *const *)left;
    const struct node_pair *b = *(struct node_pair *const *)right;

    if (a->from != b->from)
        return COMPARE(a->from, b->from);
    if (a->to != b->to)
        return COMPARE(a->to, b->to);
    return COMPARE(a->is_hint, b->is_hint);
}

void evidence_list_pairs(struct evidence *evidence)
{
    evidence->pairs.count = 0;
    EACH_LIST (entry, &evidence->table)
        *PUSH(&evidence->pairs) = entry->first;
    SORT(&evidence->pairs, by_nodes);
}
