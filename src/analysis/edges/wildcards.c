/* Settles the wildcard receives for which MPI has not told the sender and the tag, as when the
 * request was freed. Each is given the earliest message that no other receive would take. That is
 * known only when all sends have come. */
#include "analysis/edges/matching.h"

static bool fits(int32_t wanted, int32_t value)
{
    return wanted == TRACE_MPI_ANY || wanted == value;
}

/* By envelope: the sends that no receive names, as a signed number. */
static struct tare_map count_spare_sends(const struct rank *rank)
{
    struct tare_map spare = {0};

    EACH_LIST (channel, &rank->endpoint->channels)
        for (const struct mpi_operation *send = channel->first; send; send = send->next)
            if (send->transfer.kind == OPERATION_SEND)
                *map_at(&spare, channel->key.a, channel->key.b) += 1 + send->skipped;
    EACH_LIST (queue, &rank->queued_receives)
        for (const struct mpi_operation *receive = queue->first; receive; receive = receive->next)
            if (!receive->is_cancelled && receive->transfer.kind == OPERATION_RECEIVE)
                *map_at(&spare, queue->key.a, envelope_of(receive).b) -= 1 + receive->skipped;
    return spare;
}

static bool is_earlier(const struct list *a, const struct list *b)
{
    double first = ((const struct mpi_operation *)a->first)->start.time;
    double second = ((const struct mpi_operation *)b->first)->start.time;

    if (first != second)
        return first < second;
    return a->key.b < b->key.b;
}

static int by_ordinal(const void *left, const void *right)
{
    const struct mpi_operation *const *a = left, *const *b = right;

    return COMPARE((*a)->transfer.ordinal, (*b)->transfer.ordinal);
}

/* The channel with the earliest spare send that fits, or NULL. */
static const struct list *find_spare_send(const struct rank *rank, const struct transfer *wanted,
                                          struct tare_map *spare)
{
    const struct list *earliest = NULL;

    EACH_LIST (channel, &rank->endpoint->channels) {
        struct list_key envelope = channel->key;
        if (envelope.a != wanted->communicator || !fits(wanted->peer, peer_in(envelope.b)) ||
            !fits(wanted->tag, tag_in(envelope.b)))
            continue;
        if ((int64_t)*map_at(spare, envelope.a, envelope.b) > 0 &&
            (!earliest || is_earlier(channel, earliest)))
            earliest = channel;
    }
    return earliest;
}

void wildcards_settle(struct matching *matching, struct rank *rank)
{
    if (!rank->unsettled_wildcards.count)
        return;
    struct tare_map spare = count_spare_sends(rank);

    SORT(&rank->unsettled_wildcards, by_ordinal);
    EACH (entry, &rank->unsettled_wildcards) {
        struct transfer *wanted = &(*entry)->transfer;
        const struct list *earliest = find_spare_send(rank, wanted, &spare);
        if (earliest) {
            --*map_at(&spare, earliest->key.a, earliest->key.b);
            wanted->peer = peer_in(earliest->key.b);
            wanted->tag = tag_in(earliest->key.b);
        }
        (*entry)->is_uncertain = true;
        turn_end(matching, *entry);
    }
    tare_map_free(&spare);
    rank->endpoint->receivers--;
}
