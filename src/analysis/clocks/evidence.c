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
    for (size_t node = 0; node < clocks->by_node.count; node++)
        starts[node] /= slice;
    *evidence = (struct evidence){trace, clocks, (double)slice, starts, .table = {0}};
}

void evidence_close(struct evidence *evidence)
{
    EACH (pair, &evidence->pairs)
        free(*pair);
    free(evidence->pairs.items);
    free(evidence->table.entries);
    free(evidence->first_slice);
}

static struct list_key key_of(uint32_t from, uint32_t to, bool is_hint)
{
    return (struct list_key){from, (uint64_t)to << 1 | is_hint};
}

const struct node_pair *evidence_find(const struct evidence *evidence, uint32_t from, uint32_t to,
                                      bool is_hint)
{
    const struct list *entry = list_find(&evidence->table, key_of(from, to, is_hint));

    return entry ? entry->first : NULL;
}

static struct node_pair *pair_of(struct evidence *evidence, uint32_t from, uint32_t to,
                                 bool is_hint)
{
    struct list *entry = list_add(&evidence->table, key_of(from, to, is_hint));

    if (MOSTLY(entry->first))
        return entry->first;
    struct node_pair *pair = entry->first = *PUSH(&evidence->pairs) = must(malloc(sizeof *pair));
    *pair = (struct node_pair){.from = from, .to = to, .is_hint = is_hint};
    for (size_t i = 0; i < COUNT_OF(pair->proofs); i++)
        pair->proofs[i] = (struct proof){INFINITY, INFINITY};
    return pair;
}

/* The order in which they come must not matter. Of hints, the tightest would be no fair sample. */
static void keep_better(struct proof *kept, struct proof new, bool is_hint)
{
    bool by_time = is_hint ? new.time != kept->time : new.delay == kept->delay;

    if (by_time ? new.time < kept->time : new.delay < kept->delay)
        *kept = new;
}

static void add(struct evidence *evidence, uint32_t from, uint32_t to, struct proof proof,
                bool is_hint)
{
    int64_t slice = (int64_t)(proof.time / evidence->slice) - evidence->first_slice[to];

    keep_better(&pair_of(evidence, from, to, is_hint)->proofs[MIN(MAX(slice, 0), SLICES + 1)],
                proof, is_hint);
}

void evidence_add(struct evidence *evidence, uint32_t from, uint32_t to, struct proof proof)
{
    if (proof.delay < 0) {
        evidence->reversed++;
        evidence->reversed_between_nodes += from != to;
        evidence->worst = fmax(evidence->worst, -proof.delay);
    }
    if (from != to)
        add(evidence, from, to, proof, false);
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
        add(evidence, node_of(evidence, low), node_of(evidence, high),
            (struct proof){high.time, high.time - low.time}, true);
}

struct order_consumer evidence_consumer(struct evidence *evidence)
{
    return (struct order_consumer){evidence, add_order, add_hint};
}

void evidence_share_counts(struct evidence *evidence)
{
    struct progress_of_shares least = {.earliest = -evidence->worst};
    uint64_t counts[] = {evidence->reversed, evidence->reversed_between_nodes};

    shares_exchange(&least);
    shares_sum(counts, COUNT_OF(counts));
    evidence->worst = -least.earliest;
    evidence->reversed = counts[0];
    evidence->reversed_between_nodes = counts[1];
}

static int by_nodes(const void *left, const void *right)
{
    const struct node_pair *a = *(struct node_pair *const *)left,
                           *b = *(struct node_pair *const *)right;

    return a->from != b->from ? COMPARE(a->from, b->from)
           : a->to != b->to   ? COMPARE(a->to, b->to)
                              : COMPARE(a->is_hint, b->is_hint);
}

static void merge_pairs(struct evidence *evidence)
{
    struct mail mail = shares_exchange(NULL);

    for (const struct node_pair *other; (other = mail_take(&mail, sizeof *other));) {
        struct node_pair *pair = pair_of(evidence, other->from, other->to, other->is_hint);
        for (size_t i = 0; i < COUNT_OF(pair->proofs); i++)
            keep_better(&pair->proofs[i], other->proofs[i], pair->is_hint);
    }
}

/* Through the root, since most shares have a part of each pair of a collective. */
void evidence_share_pairs(struct evidence *evidence)
{
    EACH (pair, &evidence->pairs)
        if (!is_root())
            POST(ROOT, **pair);
    merge_pairs(evidence);
    EACH (pair, &evidence->pairs)
        for (uint32_t share = 1; is_root() && share < shares.count; share++)
            POST(share, **pair);
    merge_pairs(evidence);
    SORT(&evidence->pairs, by_nodes);
}
