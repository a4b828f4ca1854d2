/* Where MPI has not told what a wildcard met, it is the earliest message that would be left over.
 * That is known only when all sends have come. */
#include "analysis/edges/matching.h"

static bool fits(int32_t wanted, int32_t value)
{
    return wanted == TRACE_MPI_ANY || wanted == value;
}

/* By envelope: the sends that no receive names, as a signed number. */
static struct tare_map count_spare_sends(const struct rank *rank)
{
    struct tare_map spare = {0};

    EACH_LIST (channel, &rank->address->channels)
        for (const struct operation *send = channel->first; send; send = send->next)
            if (send->transfer.kind == OPERATION_SEND)
                *map_at(&spare, channel->key.a, channel->key.b) += 1 + send->skipped;
    EACH_LIST (held, &rank->held_receives)
        for (const struct operation *receive = held->first; receive; receive = receive->next)
            if (!receive->is_cancelled && receive->transfer.kind == OPERATION_RECEIVE)
                *map_at(&spare, held->key.a, envelope_of(receive).b) -= 1 + receive->skipped;
    return spare;
}

static bool is_earlier(const struct list *a, const struct list *b)
{
    double first = ((const struct operation *)a->first)->start.time,
           second = ((const struct operation *)b->first)->start.time;

    return first != second ? first < second : a->key.b < b->key.b;
}

static int by_ordinal(const void *left, const void *right)
{
    const struct operation *const *a = left, *const *b = right;

    return COMPARE((*a)->transfer.ordinal, (*b)->transfer.ordinal);
}

void wildcards_settle(struct matching *matching, struct rank *rank)
{
    if (!rank->untold_wildcards.count)
        return;
    struct tare_map spare = count_spare_sends(rank);

    SORT(&rank->untold_wildcards, by_ordinal);
    EACH (entry, &rank->untold_wildcards) {
        struct transfer *wanted = &(*entry)->transfer;
        const struct list *earliest = NULL;
        EACH_LIST (channel, &rank->address->channels)
            if (channel->key.a == wanted->communicator &&
                fits(wanted->peer, peer_in(channel->key.b)) &&
                fits(wanted->tag, (int32_t)channel->key.b) &&
                (int64_t)*map_at(&spare, channel->key.a, channel->key.b) > 0 &&
                (!earliest || is_earlier(channel, earliest)))
                earliest = channel;
        if (earliest) {
            --*map_at(&spare, earliest->key.a, earliest->key.b);
            wanted->peer = peer_in(earliest->key.b);
            wanted->tag = (int32_t)earliest->key.b;
        }
        (*entry)->is_uncertain = true;
        turn_end(matching, *entry);
    }
    tare_map_free(&spare);
    rank->address->receivers--;
}
