/* Gives each partition the evidence of all. Most partitions have a part of the evidence on each
 * pair of nodes, so it takes two exchanges: the parts go to one partition, the item's owner, which
 * merges them, and the owner then sends the result to all. */
#include "analysis/clocks/evidence.h"
#include "analysis/pass.h"

struct partner_packet {
    uint32_t node, partner;
};

struct proof_packet {
    struct delay_proof proof;
    uint32_t from, to : 31, is_hint : 1;
};

enum merge_step {
    TO_OWNER,
    FROM_OWNER
};

void evidence_merge_counts(struct evidence *evidence)
{
    uint64_t counts[] = {evidence->reversed, evidence->reversed_between_nodes};

    evidence->worst = -partitions_least(-evidence->worst);
    partitions_sum(counts, COUNT_OF(counts));
    evidence->reversed = counts[0];
    evidence->reversed_between_nodes = counts[1];
}

static void send_item(uint32_t number, enum merge_step step, const void *packet, size_t size)
{
    uint32_t owner = number % partitions.count;

    if (step == TO_OWNER && owner != partitions.own)
        partitions_send(owner, packet, size);
    if (step == FROM_OWNER && owner == partitions.own)
        partitions_send(EVERY_PARTITION, packet, size);
}

static void merge_partners(struct evidence *evidence, enum merge_step step)
{
    struct partner_packet packet;

    for (uint32_t node = 0; node < evidence->clocks->by_node.count; node++) {
        for (uint32_t i = 0; i < evidence->nodes[node].partner_count; i++) {
            packet = (struct partner_packet){node, evidence->nodes[node].partners[i]};
            send_item(node, step, &packet, sizeof packet);
        }
    }
    for (struct packets received = partitions_exchange(NULL); TAKE(&received, &packet);)
        evidence_offer(evidence, packet.node, packet.partner);
}

static void merge_proofs(struct evidence *evidence, enum merge_step step)
{
    struct proof_packet packet;

    EACH_LIST (entry, &evidence->table) {
        const struct node_pair *pair = entry->first;
        for (size_t i = 0; i < COUNT_OF(pair->proofs); i++) {
            packet = (struct proof_packet){.proof = pair->proofs[i],
                                           .from = pair->from,
                                           .to = pair->to,
                                           .is_hint = pair->is_hint};
            if (packet.proof.delay < INFINITY)
                send_item(pair->from + pair->to, step, &packet, sizeof packet);
        }
    }
    for (uint32_t node = 0; node < evidence->clocks->by_node.count; node++) {
        for (size_t i = 0; i < COUNT_OF(evidence->nodes->reversals); i++) {
            struct reversal reversal = evidence->nodes[node].reversals[i];
            packet = (struct proof_packet){
                .proof = reversal.proof, .from = reversal.from, .to = node, .is_hint = false};
            if (packet.proof.delay < 0)
                send_item(node, step, &packet, sizeof packet);
        }
    }
    for (struct packets received = partitions_exchange(NULL); TAKE(&received, &packet);)
        evidence_keep(evidence, packet.from, packet.to, packet.proof, packet.is_hint);
}

void evidence_merge_pairs(struct evidence *evidence)
{
    if (partitions.count > 1) {
        merge_partners(evidence, TO_OWNER);
        merge_partners(evidence, FROM_OWNER);
        merge_proofs(evidence, TO_OWNER);
        merge_proofs(evidence, FROM_OWNER);
    }
    evidence_list_pairs(evidence);
}
