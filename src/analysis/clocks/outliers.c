/* Drops the proofs that come from messages which were paired wrongly. The delays from one node to
 * another and back add up to at least 0, whatever the offset of their clocks. A proof that falls
 * far short of that, taken with the median delay of the way back, cannot be right. */
#include <math.h>

#include "analysis/clocks/evidence.h"

#define WANDER_MAX_NS 1e6
#define DRIFT_MAX 2e-3 /* of two clocks against each other, and generous */

static int by_value(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* INFINITY if there is none. */
static double usual_delay(const struct node_pair *pair)
{
    double delays[COUNT_OF(pair->proofs)];
    size_t count = 0;

    for (size_t i = 0; pair && i < COUNT_OF(pair->proofs); i++)
        if (pair->proofs[i].delay < INFINITY)
            delays[count++] = pair->proofs[i].delay;
    qsort(delays, count, sizeof *delays, by_value);
    return count ? delays[count / 2] : INFINITY;
}

/* Returns whether any that is left is out of order. */
static bool drop_below(struct node_pair *pair, double least)
{
    bool is_reversed = false;

    for (size_t i = 0; pair && i < COUNT_OF(pair->proofs); i++) {
        if (pair->proofs[i].delay < least)
            pair->proofs[i] = (struct delay_proof){INFINITY, INFINITY};
        is_reversed |= pair->proofs[i].delay < 0;
    }
    return is_reversed;
}

bool evidence_drop_outliers(struct evidence *evidence)
{
    double margin = WANDER_MAX_NS + DRIFT_MAX * SLICES * evidence->slice;
    bool is_reversed = false;

    EACH (entry, &evidence->pairs) {
        struct node_pair *there = *entry;
        struct node_pair *back = evidence_find(evidence, there->to, there->from, false);
        if (there->is_hint || (back && there->from > there->to))
            continue;
        double usual_there = usual_delay(there);
        double usual_back = usual_delay(back);
        is_reversed |= drop_below(there, -usual_back - margin);
        is_reversed |= drop_below(back, -usual_there - margin);
    }
    for (uint32_t node = 0; node < evidence->clocks->by_node.count; node++) {
        for (size_t i = 0; i < COUNT_OF(evidence->nodes->reversals); i++) {
            struct reversal *reversal = &evidence->nodes[node].reversals[i];
            if (reversal->proof.delay < 0 && evidence_find(evidence, reversal->from, node, false))
                reversal->proof.delay = 0; /* its pair has it, or has dropped it */
            is_reversed |= reversal->proof.delay < 0;
        }
    }
    return is_reversed;
}
