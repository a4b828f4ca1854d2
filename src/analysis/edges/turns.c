/* MPI keeps the order of messages with one envelope, so its n-th send meets its n-th posted
 * receive. But only its end tells whether an operation was cancelled, and what a wildcard has met.
 * Where either is possible, each goes on to its channel only after the earlier ones that may belong
 * there too; the others go at their start. A probe stands in the same row, just before the receive
 * that gets its message. */
#include "analysis/edges/matching.h"

static struct list_key posted_as(const struct operation *receive)
{
    return (struct list_key){receive->transfer.communicator, receive->pattern};
}

HOT uint32_t caller_of(const struct operation *receive)
{
    return thread_of(receive->transfer.kind == OPERATION_PROBE ? receive->end : receive->start);
}

static void discard(struct matching *matching, struct operation *cancelled)
{
    if (cancelled->transfer.kind == OPERATION_RECEIVE && cancelled->probe) {
        cancelled->probe->lacks_partner = true;
        operation_resolve(matching, cancelled->probe);
    }
    operation_free(matching, cancelled);
}

/* Then each of its receives has a turn, and in the order of posting. */
HOT bool receives_in_order(const struct rank *rank)
{
    return !rank->may_cancel && !rank->may_skip && !rank->has_racing_threads;
}

/* A receive that is overdue would keep all later ones in memory. */
HOT bool may_leave(struct operation *first)
{
    if (first->has_ended || first->goes_ahead)
        return true;
    return first->goes_ahead = first->transfer.ordinal + OVERDUE <= first->rank->receives &&
                               receives_in_order(first->rank) && !has_wildcard(first->pattern);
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

/* Only the first probe that finds a message has waited for it. */
static void keep_probe(struct matching *matching, struct operation *probe)
{
    struct list *entry = list_add(&probe->rank->probes, envelope_of(probe));

    if (entry->first)
        operation_resolve(matching, probe);
    else
        entry->first = probe;
}

HOT void attach_probe(struct matching *matching, struct operation *receive)
{
    struct list *entry = list_find(&receive->rank->probes, envelope_of(receive));

    if (MOSTLY(!entry))
        return;
    if (receive->probe)
        operation_resolve(matching, receive->probe);
    receive->probe = entry->first;
    list_remove(&receive->rank->probes, entry);
}

HOT void pass_on(struct matching *matching, struct operation *receive)
{
    if (RARELY(receive->transfer.kind == OPERATION_PROBE))
        return keep_probe(matching, receive);
    if (RARELY(receive->is_cancelled))
        return discard(matching, receive);
    attach_probe(matching, receive);
    channel_receive(matching, receive);
}

/* Mostly nothing can come between it and its channel. */
HOT bool has_its_turn(const struct rank *rank, const struct operation *started)
{
    if (started->transfer.kind == OPERATION_SEND)
        return !rank->may_cancel;
    return started->transfer.kind == OPERATION_RECEIVE && rank->has_one_thread &&
           receives_in_order(rank) && !rank->held_receives.count && !rank->skipped[1].count &&
           !has_wildcard(envelope_of(started).b);
}

void turn_take(struct matching *matching, struct rank *rank, struct operation *started)
{
    bool sends = started->transfer.kind == OPERATION_SEND;

    if (MOSTLY(has_its_turn(rank, started))) {
        started->goes_ahead = true;
        if (sends)
            return channel_send(matching, started);
        started->pattern = envelope_of(started).b;
        return pass_on(matching, started);
    }
    struct list *held =
        list_add(sends ? &rank->held_sends : &rank->held_receives, envelope_of(started));

    if (!sends) {
        const struct operation *last = held->first ? held->last : NULL;
        started->pattern = held->key.b;
        started->may_race = last && (last->may_race || caller_of(last) != caller_of(started));
        rank->has_racing_threads |= started->may_race;
        rank->wildcards += has_wildcard(started->pattern);
    }
    append_operation(held, started);
}

/* `ready` is the first of its pattern, and may leave. Others are linked to it as they become so. */
static void release_receives(struct matching *matching, struct operation *ready, struct list *held)
{
    struct rank *rank = ready->rank;

    for (ready->next_blocked = NULL; ready; held = NULL) {
        struct operation *receive = ready, *rival = rank->wildcards && !receive->is_cancelled
                                                        ? rival_of(receive)
                                                        : NULL;
        ready = receive->next_blocked;
        if (rival) {
            receive->is_uncertain |= caller_of(rival) != caller_of(receive);
            rank->has_racing_threads |= receive->is_uncertain;
            receive->next_blocked = rival->blocked;
            rival->blocked = receive;
            continue;
        }
        struct operation *next =
            drop_first(&rank->held_receives,
                       held ? held : list_probe(&rank->held_receives, posted_as(receive)));
        rank->wildcards -= has_wildcard(receive->pattern);
        if (next && may_leave(next) && !is_unsettled(next)) {
            next->next_blocked = ready;
            ready = next;
        }
        for (struct operation *blocked = receive->blocked; blocked; blocked = next) {
            next = blocked->next_blocked;
            blocked->next_blocked = ready;
            ready = blocked;
        }
        pass_on(matching, receive);
    }
}

static void release_if_first(struct matching *matching, struct operation *receive)
{
    struct list *held = list_probe(&receive->rank->held_receives, posted_as(receive));
    struct operation *first = held->first;

    if (first != receive)
        receive->is_uncertain |= receive->may_race;
    if (first == receive || (!first->has_ended && !first->goes_ahead && may_leave(first)))
        release_receives(matching, first, held);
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

void turns_give_up_probes(struct matching *matching, struct rank *rank)
{
    EACH_LIST (entry, &rank->probes) {
        ((struct operation *)entry->first)->lacks_partner = true;
        operation_resolve(matching, entry->first);
    }
    free(rank->probes.entries);
    rank->probes = (struct lists){0};
}
