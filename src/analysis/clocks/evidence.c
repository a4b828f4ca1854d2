#include "analysis/clocks/evidence.h"

#include <sys/param.h>

#include "analysis/pass.h"

void evidence_open(struct evidence *evidence, const struct trace *trace,
                   const struct clocks *clocks)
{
    int64_t *starts = NEW(int64_t, clocks->by_node.count), longest = 0;

    for (size_t node = 0; node < clocks->by_node.count; node++)
        starts[node] = INT64_MAX;
    for (uint32_t i = 0; i < trace->processes.count; i++)
        starts[clocks->nodes[i]] =
            MIN(starts[clocks->nodes[i]], clocks_time(clocks, i, trace->processes.items[i].start));
    for (uint32_t i = 0; i < trace->processes.count; i++)
        longest = MAX(longest, clocks_time(clocks, i, trace->processes.items[i].end) -
                                   starts[clocks->nodes[i]]);
    int64_t slice = longest / SLICES + 2;
    *evidence = (struct evidence){trace, clocks, (double)slice,
                                  NEW(struct node_evidence, clocks->by_node.count), .table = {0}};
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

/* The lowest are chosen: node 0, with which all are aligned, and then any, as if by lot. */
static uint64_t lot_of(uint32_t a, uint32_t b)
{
    uint64_t mixed = ((uint64_t)MIN(a, b) << 32 | MAX(a, b)) * 0x9e3779b97f4a7c15;

    return !a || !b ? a + b : (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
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

/* The partners are sorted by lot. */
static bool offer(struct evidence *evidence, uint32_t node, uint32_t partner)
{
    uint32_t *partners = evidence->nodes[node].partners,
             *count = &evidence->nodes[node].partner_count;
    uint64_t lot = lot_of(node, partner);

    if (*count == PARTNERS && lot > lot_of(node, partners[PARTNERS - 1]))
        return false;
    if (has_partner(evidence, node, partner))
        return true;
    if (*count == PARTNERS && !has_partner(evidence, partners[--*count], node))
        drop_pairs(evidence, node, partners[*count]);
    uint32_t place = (*count)++;
    for (; place && lot < lot_of(node, partners[place - 1]); place--)
        partners[place] = partners[place - 1];
    partners[place] = partner;
    return true;
}

bool evidence_offer(struct evidence *evidence, uint32_t a, uint32_t b)
{
    bool has_b = offer(evidence, a, b), has_a = offer(evidence, b, a);

    return has_a || has_b;
}

/* NULL if it is not kept. */
static struct node_pair *pair_of(struct evidence *evidence, uint32_t from, uint32_t to,
                                 bool is_hint)
{
    struct node_pair *pair = evidence_find(evidence, from, to, is_hint);

    if (MOSTLY(pair) || !evidence_offer(evidence, from, to))
        return pair;
    pair = list_add(&evidence->table, key_of(from, to, is_hint))->first =
        must(malloc(sizeof *pair));
    *pair = (struct node_pair){.from = from, .to = to, .is_hint = is_hint};
    for (size_t i = 0; i < COUNT_OF(pair->proofs); i++)
        pair->proofs[i] = (struct proof){INFINITY, INFINITY};
    return pair;
}

/* Of hints, the tightest would be no fair sample. */
static bool is_better(struct proof new, struct proof kept, bool is_hint)
{
    bool by_time = is_hint ? new.time != kept.time : new.delay == kept.delay;

    return by_time ? new.time < kept.time : new.delay < kept.delay;
}

void evidence_keep(struct evidence *evidence, uint32_t from, uint32_t to, struct proof proof,
                   bool is_hint)
{
    int64_t slice = (int64_t)(proof.time / evidence->slice) - evidence->nodes[to].first_slice;
    struct node_pair *pair = pair_of(evidence, from, to, is_hint);

    slice = MIN(MAX(slice, 0), SLICES + 1);
    if (pair && is_better(proof, pair->proofs[slice], is_hint))
        pair->proofs[slice] = proof;
    if (is_hint || proof.delay >= 0)
        return;
    struct reversal *worst = &evidence->nodes[to].reversals[slice];
    if (is_better(proof, worst->proof, false) ||
        (!is_better(worst->proof, proof, false) && from < worst->from))
        *worst = (struct reversal){proof, from};
}

void evidence_add(struct evidence *evidence, uint32_t from, uint32_t to, struct proof proof)
{
    if (proof.delay < 0) {
        evidence->reversed++;
        evidence->reversed_between_nodes += from != to;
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
                 (struct proof){later.time, later.time - earlier.time});
}

static void add_hint(void *evidence, struct point a, struct point b)
{
    struct point low = node_of(evidence, a) < node_of(evidence, b) ? a : b,
                 high = node_of(evidence, a) < node_of(evidence, b) ? b : a;

    if (node_of(evidence, a) != node_of(evidence, b))
        evidence_keep(evidence, node_of(evidence, low), node_of(evidence, high),
                      (struct proof){high.time, high.time - low.time}, true);
}

struct order_consumer evidence_consumer(struct evidence *evidence)
{
    return (struct order_consumer){evidence, add_order, add_hint};
}

static int by_nodes(const void *left, const void *right)
{
    const struct node_pair *a = *(struct node_pair *const *)left,
                           *b = *(struct node_pair *const *)right;

    return a->from != b->from ? COMPARE(a->from, b->from)
           : a->to != b->to   ? COMPARE(a->to, b->to)
                              : COMPARE(a->is_hint, b->is_hint);
}

void evidence_list_pairs(struct evidence *evidence)
{
    evidence->pairs.count = 0;
    EACH_LIST (entry, &evidence->table)
        *PUSH(&evidence->pairs) = entry->first;
    SORT(&evidence->pairs, by_nodes);
}
