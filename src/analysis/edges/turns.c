/* Passes sends and receives on to their channels in the order in which MPI pairs them. The n-th
 * send with an envelope meets the n-th receive that was posted for it. But only the end of an
 * operation tells whether it was cancelled, and which message a wildcard has got. Where either is
 * possible, an operation is queued, and has its turn after the earlier ones that may belong in its
 * channel too. The others are passed on at their start. A probe stands in the receives' queue, just
 * before the receive that gets its message. */
#include "analysis/edges/matching.h"

static struct list_key posted_as(const struct mpi_operation *receive)
{
    return (struct list_key){receive->transfer.communicator, receive->pattern};
}

HOT uint32_t posting_thread(const struct mpi_operation *receive)
{
    return thread_of(receive->transfer.kind == OPERATION_PROBE ? receive->end : receive->start);
}

static void discard(struct matching *matching, struct mpi_operation *cancelled)
{
    if (cancelled->transfer.kind == OPERATION_RECEIVE && cancelled->probe) {
        cancelled->probe->lacks_partner = true;
        operation_resolve(matching, cancelled->probe);
    }
    operation_free(matching, cancelled);
}

/* Whether each of its receives gets a message that is recorded, in the order of posting. */
HOT bool receives_in_order(const struct rank *rank)
{
    return !rank->may_cancel && !rank->may_skip && !rank->has_racing_threads;
}

/* Whether the first receive of a queue may leave it. One that is overdue would keep all later ones
 * in memory, so it leaves while it is open if its channel is certain, and is then marked as
 * passed on. */
HOT bool allow_to_leave(struct mpi_operation *first)
{
    if (first->has_ended || first->is_passed_on)
        return true;
    bool is_overdue = first->transfer.ordinal + OVERDUE_RECEIVES <= first->rank->receives;

    first->is_passed_on =
        is_overdue && receives_in_order(first->rank) && !has_wildcard(first->pattern);
    return first->is_passed_on;
}

/* The unrecorded sends before a cancelled one then come before the next. */
static void discard_send(struct matching *matching, struct mpi_operation *send,
                         struct mpi_operation *next)
{
    struct list_key envelope = envelope_of(send);

    if (next)
        next->skipped += send->skipped;
    else if (send->skipped)
        *map_at(&send->rank->skipped_sends, envelope.a, envelope.b) += send->skipped;
    discard(matching, send);
}

/* Passes on the sends at the front of this one's queue, as far as they have ended. */
static void release_sends(struct matching *matching, const struct mpi_operation *ended)
{
    struct lists *queues = &ended->rank->queued_sends;
    struct list *queue = list_probe(queues, envelope_of(ended));
    struct mpi_operation *send = queue->first;

    while (send && send->has_ended) {
        struct mpi_operation *next = drop_first(queues, queue);
        if (send->is_cancelled)
            discard_send(matching, send, next);
        else
            channel_send(matching, send);
        send = next;
    }
}

/* An earlier receive of another pattern that may have taken a message with this one's envelope. */
static struct mpi_operation *earlier_candidate(const struct mpi_operation *receive)
{
    const struct transfer *transfer = &receive->transfer;
    const uint64_t patterns[] = {
        pattern_of(transfer->peer, transfer->tag), pattern_of(TRACE_MPI_ANY, transfer->tag),
        pattern_of(transfer->peer, TRACE_MPI_ANY), pattern_of(TRACE_MPI_ANY, TRACE_MPI_ANY)};

    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const struct list *queue =
            list_find(&receive->rank->queued_receives,
                      (struct list_key){transfer->communicator, patterns[i]});
        struct mpi_operation *first = queue ? queue->first : NULL;
        if (first && first->transfer.ordinal < transfer->ordinal)
            return first;
    }
    return NULL;
}

/* Of one that has ended: whether it still has a wildcard, and is left to wildcards.c. */
static bool is_unsettled(const struct mpi_operation *receive)
{
    return !receive->is_cancelled && !receive->is_uncertain && has_wildcard(envelope_of(receive).b);
}

/* Only the first probe that finds a message has waited for it. */
static void keep_probe(struct matching *matching, struct mpi_operation *probe)
{
    struct list *entry = list_add(&probe->rank->probes, envelope_of(probe));

    if (entry->first)
        operation_resolve(matching, probe);
    else
        entry->first = probe;
}

HOT void attach_probe(struct matching *matching, struct mpi_operation *receive)
{
    struct list *entry = list_find(&receive->rank->probes, envelope_of(receive));

    if (MOSTLY(!entry))
        return;
    if (receive->probe)
        operation_resolve(matching, receive->probe);
    receive->probe = entry->first;
    list_remove(&receive->rank->probes, entry);
}

HOT void pass_on(struct matching *matching, struct mpi_operation *receive)
{
    if (RARELY(receive->transfer.kind == OPERATION_PROBE)) {
        keep_probe(matching, receive);
    } else if (RARELY(receive->is_cancelled)) {
        discard(matching, receive);
    } else {
        attach_probe(matching, receive);
        channel_receive(matching, receive);
    }
}

/* Mostly nothing can come between it and its channel. */
HOT bool has_its_turn(const struct rank *rank, const struct mpi_operation *started)
{
    if (started->transfer.kind == OPERATION_SEND)
        return !rank->may_cancel;
    return started->transfer.kind == OPERATION_RECEIVE && rank->has_one_thread &&
           receives_in_order(rank) && !rank->queued_receives.count &&
           !rank->skipped_receives.count && !has_wildcard(envelope_of(started).b);
}

HOT void queue_receive(struct rank *rank, struct mpi_operation *receive)
{
    struct list *queue = list_add(&rank->queued_receives, envelope_of(receive));
    const struct mpi_operation *last = queue->first ? queue->last : NULL;

    receive->pattern = queue->key.b;
    receive->may_race = last && (last->may_race || posting_thread(last) != posting_thread(receive));
    rank->has_racing_threads |= receive->may_race;
    if (has_wildcard(receive->pattern))
        rank->wildcards++;
    append_operation(queue, receive);
}

void turn_take(struct matching *matching, struct rank *rank, struct mpi_operation *started)
{
    bool sends = started->transfer.kind == OPERATION_SEND;

    if (MOSTLY(has_its_turn(rank, started))) {
        started->is_passed_on = true;
        if (sends) {
            channel_send(matching, started);
        } else {
            started->pattern = envelope_of(started).b;
            pass_on(matching, started);
        }
    } else if (sends) {
        append_operation(list_add(&rank->queued_sends, envelope_of(started)), started);
    } else {
        queue_receive(rank, started);
    }
}

/* The receive stays first in its queue until the earlier one has left. */
static void block_behind(struct mpi_operation *receive, struct mpi_operation *earlier)
{
    receive->is_uncertain |= posting_thread(earlier) != posting_thread(receive);
    receive->rank->has_racing_threads |= receive->is_uncertain;
    receive->next_blocked = earlier->blocked;
    earlier->blocked = receive;
}

/* Takes a receive from the front of its queue. Those that may leave after it are put in front of
 * `ready`, a list through `next_blocked`, which is returned. */
HOT struct mpi_operation *leave_queue(struct mpi_operation *receive, struct list *queue,
                                      struct mpi_operation *ready)
{
    struct rank *rank = receive->rank;
    struct mpi_operation *next = drop_first(&rank->queued_receives, queue);

    if (has_wildcard(receive->pattern))
        rank->wildcards--;
    if (next && allow_to_leave(next) && !is_unsettled(next)) {
        next->next_blocked = ready;
        ready = next;
    }
    for (struct mpi_operation *blocked = receive->blocked; blocked; blocked = next) {
        next = blocked->next_blocked;
        blocked->next_blocked = ready;
        ready = blocked;
    }
    return ready;
}

/* `ready` is the first of `queue`, and may leave. Passes it on, and after it those that
 * nothing else delays. */
static void release_receives(struct matching *matching, struct mpi_operation *ready,
                             struct list *queue)
{
    struct rank *rank = ready->rank;

    ready->next_blocked = NULL;
    while (ready) {
        struct mpi_operation *receive = ready;
        struct mpi_operation *earlier = NULL;
        ready = receive->next_blocked;
        if (rank->wildcards && !receive->is_cancelled)
            earlier = earlier_candidate(receive);
        if (earlier) {
            block_behind(receive, earlier);
        } else {
            if (!queue)
                queue = list_probe(&rank->queued_receives, posted_as(receive));
            ready = leave_queue(receive, queue, ready);
            pass_on(matching, receive);
        }
        queue = NULL; /* the next one may have another */
    }
}

static void release_if_first(struct matching *matching, struct mpi_operation *receive)
{
    struct list *queue = list_probe(&receive->rank->queued_receives, posted_as(receive));
    struct mpi_operation *first = queue->first;

    if (first != receive)
        receive->is_uncertain |= receive->may_race;
    if (first == receive || (!first->has_ended && !first->is_passed_on && allow_to_leave(first)))
        release_receives(matching, first, queue);
}

void turn_end(struct matching *matching, struct mpi_operation *ended)
{
    if (ended->transfer.kind == OPERATION_SEND)
        release_sends(matching, ended);
    else if (RARELY(is_unsettled(ended)))
        *PUSH(&ended->rank->unsettled_wildcards) = ended;
    else
        release_if_first(matching, ended);
}

void turns_give_up_probes(struct matching *matching, struct rank *rank)
{
    EACH_LIST (entry, &rank->probes) {
        ((struct mpi_operation *)entry->first)->lacks_partner = true;
        operation_resolve(matching, entry->first);
    }
    free(rank->probes.entries);
    rank->probes = (struct lists){0};
}
