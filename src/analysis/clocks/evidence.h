/* What messages prove about the clocks of each two nodes. A message is received after it is sent,
 * so its delay by the two clocks limits their offset: that is a proof. The run is cut into slices
 * of time. Of each slice only the proof with the shortest delay is kept, and of each node only some
 * partners, so the size follows the nodes alone. What is kept does not depend on the order in which
 * it comes.
 *
 * Ownership: evidence_close releases all; the trace and the clocks must last until then. A pair is
 * freed as soon as both its nodes have taken other partners.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/clocks/clocks.h"
#include "analysis/edges/messages.h"
#include "analysis/lists.h"

enum {
    SLICES = 128,             /* in the longest life of a node */
    NODE_SLICES = SLICES + 2, /* since a life starts and ends within one */
    PARTNERS = 16
};

/* At `time` of the clock of `to`, something happened there `delay` after something on `from`. */
struct delay_proof {
    double time, delay; /* `delay` is INFINITY in an empty slice */
};

struct node_pair {
    uint32_t from, to;
    bool is_hint; /* no proofs, but events that were likely simultaneous; `from` is the lower */
    struct delay_proof proofs[NODE_SLICES];
};

struct reversal {
    struct delay_proof proof;
    uint32_t from;
};

struct node_evidence {
    int64_t first_slice;
    uint32_t partners[PARTNERS], partner_count; /* a pair is kept if either node has the other */

    /* Of all partners, the proof that is most out of order. `delay` is 0 in an empty slice. */
    struct reversal reversals[NODE_SLICES];
};

struct evidence {
    const struct trace *trace;
    const struct clocks *clocks;
    double slice; /* its length; all start at multiples */
    struct node_evidence *nodes;
    struct lists table;              /* from, to and is_hint -> struct node_pair */
    ARRAY(struct node_pair *) pairs; /* sorted, once they are listed */

    /* Ends that seem to come before the starts that they need. */
    uint64_t reversed, reversed_between_nodes;
    double worst; /* the most ns by which one does */
};

/* For times on these clocks. */
void evidence_open(struct evidence *evidence, const struct trace *trace,
                   const struct clocks *clocks);
void evidence_close(struct evidence *evidence);

struct order_consumer evidence_consumer(struct evidence *evidence);
void evidence_add(struct evidence *evidence, uint32_t from, uint32_t to, struct delay_proof proof);

/* As evidence_add, but nothing is counted. */
void evidence_keep(struct evidence *evidence, uint32_t from, uint32_t to, struct delay_proof proof,
                   bool is_hint);

/* Offers each node to the other as a partner. Returns whether their pair is kept. */
bool evidence_offer(struct evidence *evidence, uint32_t a, uint32_t b);
void evidence_list_pairs(struct evidence *evidence);

/* merge.c. Every partition calls these. Each then has the counts of all, or has listed the pairs
 * of all. */
void evidence_merge_counts(struct evidence *evidence);
void evidence_merge_pairs(struct evidence *evidence);

/* outliers.c: drops the proofs that no clock explains, and returns whether any of those that
 * are left is out of order. */
bool evidence_drop_outliers(struct evidence *evidence);

/* NULL if there is none. */
struct node_pair *evidence_find(const struct evidence *evidence, uint32_t from, uint32_t to,
                                bool is_hint);

/* chains.c: gives nodes an offset and a drift, from evidence on the clocks as they are stored. */
void clocks_fit_lines(struct clocks *clocks, const struct evidence *evidence);

/* repair.c: moves clocks by the least that puts the evidence in order: by one shift each if that is
 * enough, and else slice by slice. Returns by how much one has changed its shift at most. */
double clocks_repair(struct clocks *clocks, const struct evidence *evidence);
