/* Gives each partition the evidence of all. Most have a part of each pair of a collective, so the
 * parts first meet in one partition, which then tells the others. */
#include "analysis/clocks/evidence.h"
#include "analysis/pass.h"

struct partner_packet {
    uint32_t node, partner;
};

struct proof_packet {
    struct proof proof;
    uint32_t from, to : 31, is_hint : 1;
};

void evidence_pool_counts(struct evidence *evidence)
{
    struct progress_of_partitions least = {.earliest = -evidence->worst};
    uint64_t counts[] = {evidence->reversed, evidence->reversed_between_nodes};

    partitions_exchange(&least);
    partitions_sum(counts, COUNT_OF(counts));
    evidence->worst = -least.earliest;
    evidence->reversed = counts[0];
    evidence->reversed_between_nodes = counts[1];
}

static void post(uint32_t number, bool are_merged, const void *packet, size_t size)
{
    uint32_t owner = number % partitions.count;

    if (are_merged == (owner == partitions.own))
        partitions_send(are_merged ? EVERY_PARTITION : owner, packet, size);
}

static void pool_partners(struct evidence *evidence, bool are_merged)
{
    struct partner_packet packet;

    for (uint32_t node = 0; node < evidence->clocks->by_node.count; node++) {
        for (uint32_t i = 0; i < evidence->nodes[node].partner_count; i++) {
            packet = (struct partner_packet){node, evidence->nodes[node].partners[i]};
            post(node, are_merged, &packet, sizeof packet);
        }
    }
    for (struct packets received = partitions_exchange(NULL); TAKE(&received, &packet);)
        evidence_offer(evidence, packet.node, packet.partner);
}

static void pool_proofs(struct evidence *evidence, bool are_merged)
{
    struct proof_packet packet;

    EACH_LIST (entry, &evidence->table) {
        const struct node_pair *pair = entry->first;
        for (size_t i = 0; i < COUNT_OF(pair->proofs); i++) {
            packet = (struct proof_packet){pair->proofs[i], pair->from, pair->to, pair->is_hint};
            if (packet.proof.delay < INFINITY)
                post(pair->from + pair->to, are_merged, &packet, sizeof packet);
        }
    }
    for (uint32_t node = 0; node < evidence->clocks->by_node.count; node++) {
        for (size_t i = 0; i < COUNT_OF(evidence->nodes->reversals); i++) {
            struct reversal reversal = evidence->nodes[node].reversals[i];
            packet = (struct proof_packet){reversal.proof, reversal.from, node, false};
            if (packet.proof.delay < 0)
                post(node, are_merged, &packet, sizeof packet);
        }
    }
    for (struct packets received = partitions_exchange(NULL); TAKE(&received, &packet);)
        evidence_keep(evidence, packet.from, packet.to, packet.proof, packet.is_hint);
}

void evidence_pool_pairs(struct evidence *evidence)
{
    if (partitions.count > 1) {
        pool_partners(evidence, false);
        pool_partners(evidence, true);
        pool_proofs(evidence, false);
        pool_proofs(evidence, true);
    }
    evidence_list_pairs(evidence);
}
