/* Gives each share the evidence of all. Most have a part of each pair of a collective, so the parts
 * first meet in one share, which then tells the others. */
#include "analysis/clocks/evidence.h"
#include "analysis/pass.h"

struct partner_letter {
    uint32_t node, partner;
};

struct proof_letter {
    struct proof proof;
    uint32_t from, to : 31, is_hint : 1;
};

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

static void post(uint32_t number, bool are_merged, const void *letter, size_t size)
{
    uint32_t owner = number % shares.count;

    if (are_merged == (owner == shares.own))
        shares_post(are_merged ? EVERY_SHARE : owner, letter, size);
}

static void share_partners(struct evidence *evidence, bool are_merged)
{
    struct partner_letter letter;

    for (uint32_t node = 0; node < evidence->clocks->by_node.count; node++) {
        for (uint32_t i = 0; i < evidence->nodes[node].partner_count; i++) {
            letter = (struct partner_letter){node, evidence->nodes[node].partners[i]};
            post(node, are_merged, &letter, sizeof letter);
        }
    }
    for (struct mail mail = shares_exchange(NULL); TAKE(&mail, &letter);)
        evidence_offer(evidence, letter.node, letter.partner);
}

static void share_proofs(struct evidence *evidence, bool are_merged)
{
    struct proof_letter letter;

    EACH_LIST (entry, &evidence->table) {
        const struct node_pair *pair = entry->first;
        for (size_t i = 0; i < COUNT_OF(pair->proofs); i++) {
            letter = (struct proof_letter){pair->proofs[i], pair->from, pair->to, pair->is_hint};
            if (letter.proof.delay < INFINITY)
                post(pair->from + pair->to, are_merged, &letter, sizeof letter);
        }
    }
    for (uint32_t node = 0; node < evidence->clocks->by_node.count; node++) {
        for (size_t i = 0; i < COUNT_OF(evidence->nodes->reversals); i++) {
            struct reversal reversal = evidence->nodes[node].reversals[i];
            letter = (struct proof_letter){reversal.proof, reversal.from, node, false};
            if (letter.proof.delay < 0)
                post(node, are_merged, &letter, sizeof letter);
        }
    }
    for (struct mail mail = shares_exchange(NULL); TAKE(&mail, &letter);)
        evidence_keep(evidence, letter.from, letter.to, letter.proof, letter.is_hint);
}

void evidence_share_pairs(struct evidence *evidence)
{
    if (shares.count > 1) {
        share_partners(evidence, false);
        share_partners(evidence, true);
        share_proofs(evidence, false);
        share_proofs(evidence, true);
    }
    evidence_list_pairs(evidence);
}
