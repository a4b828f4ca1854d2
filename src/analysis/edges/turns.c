/* MPI keeps the order of messages with one envelope, so its n-th send meets its n-th posted
 * receive. But only its end tells whether an operation was cancelled, and what a wildcard has met.
 * So each goes on to its channel only after the earlier ones that may belong there too. */
#include "analysis/edges/matching.h"

static int32_t peer_in(uint64_t pattern)
{
    return (int32_t)(pattern >> 32);
}

static bool has_wildcard(uint64_t pattern)
{
    return peer_in(pattern) == TRACE_MPI_ANY || (int32_t)pattern == TRACE_MPI_ANY;
}

static struct list_key posted_as(const struct operation *receive)
{
    return (struct list_key){receive->transfer.communicator, receive->pattern};
}

void turn_take(struct rank *rank, struct operation *started)
{
    bool sends = started->transfer.kind == OPERATION_SEND;
    struct list *held =
        list_add(sends ? &rank->held_sends : &rank->held_receives, envelope_of(started));

    if (!sends) {
        const struct operation *last = held->first ? held->last : NULL;
        started->pattern = held->key.b;
        started->may_race =
            last && (last->may_race || thread_of(last->start) != thread_of(started->start));
        rank->wildcards += has_wildcard(started->pattern);
    }
    append_operation(held, started);
}

static void discard(struct matching *matching, struct operation *cancelled)
{
    cancelled->rank->backlog--;
    pool_give(&matching->operations, cancelled);
}

static void release_sends(struct matching *matching, struct operation *send)
{
    struct lists *lists = &send->rank->held_sends;
    struct list *held = list_probe(lists, envelope_of(send));

    for (send = held->first; send && send->has_ended;) {
        struct operation *next = drop_first(lists, held);
        if (send->is_cancelled && send->skipped && next)
            next->skipped += send->skipped;
        else if (send->is_cancelled && send->skipped)
            *map_at(&send->rank->skipped[0], envelope_of(send).a, envelope_of(send).b) +=
                send->skipped;
        if (send->is_cancelled)
            discard(matching, send);
        else
            channel_send(matching, send);
        send = next;
    }
}

/* An earlier receive of another pattern that may have taken a message with this one's envelope. */
static struct operation *rival_of(const struct operation *receive)
{
    for (int any = 0; any < 4; any++) {
        const struct list *held = list_find(
            &receive->rank->held_receives,
            (struct list_key){receive->transfer.communicator,
                              pattern_of(any & 1 ? TRACE_MPI_ANY : receive->transfer.peer,
                                         any & 2 ? TRACE_MPI_ANY : receive->transfer.tag)});
        struct operation *first = held ? held->first : NULL;
        if (first && first->transfer.ordinal < receive->transfer.ordinal)
            return first;
    }
    return NULL;
}

static bool is_unsettled(const struct operation *receive)
{
    return !receive->is_cancelled && !receive->is_uncertain && has_wildcard(envelope_of(receive).b);
}

/* `ready` is the first of its pattern, and has ended. Others are linked to it as they become so. */
static void release_receives(struct matching *matching, struct operation *ready, struct list *held)
{
    struct rank *rank = ready->rank;

    for (ready->next_blocked = NULL; ready; held = NULL) {
        struct operation *receive = ready, *rival = rank->wildcards && !receive->is_cancelled
                                                        ? rival_of(receive)
                                                        : NULL;
        ready = receive->next_blocked;
        if (rival) {
            receive->is_uncertain |= thread_of(rival->start) != thread_of(receive->start);
            receive->next_blocked = rival->blocked;
            rival->blocked = receive;
            continue;
        }
        struct operation *next =
            drop_first(&rank->held_receives,
                       held ? held : list_probe(&rank->held_receives, posted_as(receive)));
        rank->wildcards -= has_wildcard(receive->pattern);
        if (next && next->has_ended && !is_unsettled(next)) {
            next->next_blocked = ready;
            ready = next;
        }
        for (struct operation *blocked = receive->blocked; blocked; blocked = next) {
            next = blocked->next_blocked;
            blocked->next_blocked = ready;
            ready = blocked;
        }
        if (receive->is_cancelled)
            discard(matching, receive);
        else
            channel_receive(matching, receive);
    }
}

static void release_if_first(struct matching *matching, struct operation *receive)
{
    struct list *held = list_probe(&receive->rank->held_receives, posted_as(receive));

    if (held->first == receive)
        release_receives(matching, receive, held);
    else
        receive->is_uncertain |= receive->may_race;
}

void turn_end(struct matching *matching, struct operation *ended)
{
    if (ended->transfer.kind == OPERATION_SEND)
        release_sends(matching, ended);
    else if (RARELY(is_unsettled(ended)))
        *PUSH(&ended->rank->untold_wildcards) = ended;
    else
        release_if_first(matching, ended);
}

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
            if (!receive->is_cancelled)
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

/* Where MPI has not told what a wildcard met, it is the earliest message that would be left over.
 * That is known only when all sends have come. */
void turns_settle_wildcards(struct matching *matching, struct rank *rank)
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
        release_if_first(matching, *entry);
    }
    tare_map_free(&spare);
    rank->address->receivers--;
}
