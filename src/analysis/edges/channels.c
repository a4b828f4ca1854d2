/* Pairs sends with receives. Whichever comes first waits for the other in the receiver's partition,
 * in a channel, which is the queue for one envelope. A send from another partition comes as a
 * packet, and is answered by one. */
#include <assert.h>
#include <sys/param.h>

#include "analysis/edges/matching.h"

struct send_packet {
    struct mpi_operation *original; /* in the sender's partition, which alone may follow it */
    struct point start;
    struct transfer transfer;
    uint64_t skipped;
    uint32_t endpoint, partition;
};

struct received_packet {
    struct mpi_operation *send;
    struct point start, end;
    struct time_range stall;
    bool is_taken;
};

/* Without a job's name, only the ids of communicators tell jobs apart. */
static uint32_t job_of(const struct trace_process *process)
{
    return trace_property(process, TRACE_MPI_JOB) ? process->job + 1 : 0;
}

static int by_job_and_rank(const void *left, const void *right)
{
    const struct endpoint *a = left, *b = right;

    if (a->job != b->job)
        return COMPARE(a->job, b->job);
    return COMPARE(a->rank, b->rank);
}

/* A rank may have several processes, as after an exec, and they have one endpoint. */
void endpoints_find(struct matching *matching)
{
    size_t kept = 0;

    EACH (process, &matching->trace->processes)
        if (process->header.rank >= 0)
            *PUSH(&matching->endpoints) = (struct endpoint){.job = job_of(process),
                                                            .partition = process->partition,
                                                            .rank = process->header.rank};
    SORT(&matching->endpoints, by_job_and_rank);
    EACH (endpoint, &matching->endpoints) {
        if (!kept || by_job_and_rank(endpoint, &matching->endpoints.items[kept - 1])) {
            *map_at(&matching->endpoint_numbers, endpoint->job, endpoint->rank) = kept;
            matching->endpoints.items[kept++] = *endpoint;
        }
        matching->endpoints.items[kept - 1].senders++;
        matching->endpoints.items[kept - 1].receivers++;
    }
    matching->endpoints.count = kept;
}

static struct endpoint *look_up(const struct matching *matching, uint32_t job, int32_t rank)
{
    const uint64_t *number = tare_map_find(&matching->endpoint_numbers, job, rank);

    return number ? &matching->endpoints.items[*number] : NULL;
}

struct endpoint *endpoint_of(const struct matching *matching, const struct trace_process *process)
{
    struct endpoint *endpoint = look_up(matching, job_of(process), process->header.rank);

    assert(endpoint);
    return endpoint;
}

/* Where no rank is missing, it needs no search. */
HOT struct endpoint *peer_of(const struct matching *matching, const struct endpoint *own,
                             int32_t peer)
{
    size_t guess = (size_t)(own - matching->endpoints.items) + peer - own->rank;

    if (guess < matching->endpoints.count) {
        struct endpoint *endpoint = &matching->endpoints.items[guess];
        if (endpoint->rank == peer && endpoint->job == own->job)
            return endpoint;
    }
    return look_up(matching, own->job, peer);
}

HOT void resolve_send(struct matching *matching, struct mpi_operation *send)
{
    if (send->has_ended)
        operation_resolve(matching, send);
    else
        send->is_paired = true;
}

HOT void count_message(struct message_counts *counts, const struct transfer *transfer,
                       bool is_matched)
{
    counts->messages++;
    if (!is_matched)
        counts->unmatched++;
    if (transfer->peer == TRACE_MPI_OUTSIDE)
        counts->outside++;
}

/* For a copy, the answer goes back to the sender's partition. */
HOT void finish_send(struct matching *matching, struct mpi_operation *send, bool is_taken)
{
    count_message(&matching->counts, &send->transfer, is_taken);
    send->lacks_partner = !is_taken;
    if (send->rank) {
        resolve_send(matching, send);
        return;
    }
    SEND_PACKET(send->partition, PACKET_RECEIVED,
                (struct received_packet){.send = send->original,
                                         .start = send->partner,
                                         .end = send->partner_end,
                                         .stall = send->receiver_stall,
                                         .is_taken = is_taken});
    pool_give(pool_for(matching, OPERATION_SEND), send);
}

HOT void set_sender(struct mpi_operation *waiter, const struct mpi_operation *send)
{
    waiter->lacks_partner = !send;
    if (!send)
        return;
    waiter->partner = send->start;
    waiter->transfer.bytes = send->transfer.bytes;
    waiter->transfer.ordinal = send->transfer.ordinal;
    waiter->is_bound = is_known(waiter->end) && send->start.time <= waiter->end.time;
}

/* `send` is NULL if none is in the trace. */
HOT void finish_receive(struct matching *matching, struct mpi_operation *receive,
                        const struct mpi_operation *send)
{
    struct mpi_operation *probe = receive->probe;

    set_sender(receive, send);
    receive->waiters = receive->is_bound ? 1 : 0;
    if (RARELY(probe)) {
        set_sender(probe, send);
        if (probe->is_bound)
            receive->waiters++;
        probe->waiters = receive->waiters;
        operation_resolve(matching, probe);
    }
    if (send && is_known(receive->end) && !receive->is_uncertain)
        matching->order->ordered(matching->order->context, send->start, receive->end);
    if (!send && is_known(receive->end))
        count_message(&matching->counts, &receive->transfer, false);
    operation_resolve(matching, receive);
}

/* `send` may be NULL. */
HOT void pair(struct matching *matching, struct mpi_operation *send, struct mpi_operation *receive)
{
    if (!receive->has_ended) {
        receive->is_paired = true;
        receive->paired_send = send;
        return;
    }
    if (RARELY(!send)) {
        finish_receive(matching, receive, NULL);
        return;
    }
    send->partner = receive->start;
    send->partner_end = receive->end;
    send->receiver_stall = receive->receiver_stall;
    finish_receive(matching, receive, send);
    finish_send(matching, send, true);
}

static void resolve_unpaired(struct matching *matching, struct mpi_operation *operation)
{
    if (operation->transfer.kind == OPERATION_SEND)
        finish_send(matching, operation, false);
    else
        pair(matching, NULL, operation);
}

void channel_finish(struct matching *matching, struct mpi_operation *ended)
{
    if (ended->transfer.kind == OPERATION_SEND)
        operation_resolve(matching, ended);
    else
        pair(matching, ended->paired_send, ended);
}

/* The channel has operations of the other kind than `added`. Messages that passed unrecorded take
 * their places in the order too, and an operation that falls on one of them has no partner in the
 * trace. Returns false if the channel has run empty before it was the turn of `added`. */
HOT bool pair_with_first(struct matching *matching, struct lists *channels, struct list *channel,
                         struct mpi_operation *added)
{
    for (struct mpi_operation *first = channel->first, *next; first; first = next) {
        uint64_t both = MIN(first->skipped, added->skipped);
        first->skipped -= both;
        added->skipped -= both;
        if (RARELY(first->skipped)) {
            first->skipped--;
            resolve_unpaired(matching, added);
            return true;
        }
        next = drop_first(channels, channel);
        if (next) { /* they have mostly waited for long enough to leave the cache */
            prefetched(next->next, sizeof *next);
            prefetched(next->call, sizeof *next->call);
        }
        if (MOSTLY(!added->skipped)) {
            bool sends = added->transfer.kind == OPERATION_SEND;
            pair(matching, sends ? added : first, sends ? first : added);
            return true;
        }
        added->skipped--;
        resolve_unpaired(matching, first);
    }
    return false;
}

static bool partner_cannot_come(const struct matching *matching, const struct endpoint *endpoint,
                                const struct mpi_operation *waiting)
{
    if (waiting->transfer.kind == OPERATION_SEND)
        return !endpoint->receivers;
    const struct endpoint *sender = peer_of(matching, endpoint, waiting->transfer.peer);
    return !sender || !sender->senders;
}

static void enter(struct matching *matching, struct endpoint *endpoint, int32_t sender,
                  struct mpi_operation *added)
{
    struct list_key key = {added->transfer.communicator, pattern_of(sender, added->transfer.tag)};
    struct list *channel = list_find(&endpoint->channels, key);

    if (channel) {
        const struct mpi_operation *first = channel->first;
        bool has_partners = first->transfer.kind != added->transfer.kind;
        if (has_partners && pair_with_first(matching, &endpoint->channels, channel, added))
            return;
    }
    if (RARELY(partner_cannot_come(matching, endpoint, added)))
        resolve_unpaired(matching, added);
    else
        append_operation(list_add(&endpoint->channels, key), added);
}

void channel_send(struct matching *matching, struct mpi_operation *send)
{
    struct endpoint *endpoint = peer_of(matching, send->rank->endpoint, send->transfer.peer);

    if (!endpoint)
        resolve_unpaired(matching, send);
    else if (endpoint->partition == partitions.own)
        enter(matching, endpoint, send->transfer.rank, send);
    else
        SEND_PACKET(endpoint->partition, PACKET_SEND,
                    (struct send_packet){.original = send,
                                         .start = send->start,
                                         .transfer = send->transfer,
                                         .skipped = send->skipped,
                                         .endpoint = endpoint - matching->endpoints.items,
                                         .partition = partitions.own});
}

void channel_receive(struct matching *matching, struct mpi_operation *receive)
{
    enter(matching, receive->rank->endpoint, receive->transfer.peer, receive);
}

void channels_tell_end(struct matching *matching, const struct endpoint *endpoint)
{
    SEND_PACKET(EVERY_PARTITION, PACKET_ENDED, (uint64_t){endpoint - matching->endpoints.items});
}

static void take_send(struct matching *matching, const struct send_packet *packet)
{
    struct mpi_operation *copy = pool_take(pool_for(matching, OPERATION_SEND), sizeof *copy);

    *copy = (struct mpi_operation){.start = packet->start,
                                   .transfer = packet->transfer,
                                   .skipped = packet->skipped,
                                   .original = packet->original,
                                   .partition = packet->partition};
    enter(matching, &matching->endpoints.items[packet->endpoint], copy->transfer.rank, copy);
}

static void take_received(struct matching *matching, const struct received_packet *packet)
{
    packet->send->partner = packet->start;
    packet->send->partner_end = packet->end;
    packet->send->receiver_stall = packet->stall;
    packet->send->lacks_partner = !packet->is_taken;
    resolve_send(matching, packet->send);
}

void channels_take(struct matching *matching, enum packet_kind kind, struct packets *received)
{
    if (kind == PACKET_SEND) {
        take_send(matching, NEXT_PACKET(received, struct send_packet));
    } else if (kind == PACKET_RECEIVED) {
        take_received(matching, NEXT_PACKET(received, struct received_packet));
    } else {
        assert(kind == PACKET_ENDED);
        struct endpoint *ended = &matching->endpoints.items[*NEXT_PACKET(received, uint64_t)];
        assert(ended->senders);
        ended->senders--;
        matching->has_new_ends = true;
    }
}

static void sweep_endpoint(struct matching *matching, struct endpoint *endpoint)
{
    struct lists open = {0};

    EACH_LIST (channel, &endpoint->channels) {
        if (!partner_cannot_come(matching, endpoint, channel->first)) {
            *list_add(&open, channel->key) = *channel;
            continue;
        }
        for (struct mpi_operation *operation = channel->first, *next; operation; operation = next) {
            next = operation->next;
            resolve_unpaired(matching, operation);
        }
    }
    free(endpoint->channels.entries);
    endpoint->channels = open;
}

void channels_sweep(struct matching *matching)
{
    matching->has_new_ends = false;
    EACH (rank, &matching->ranks)
        if (rank->endpoint->channels.count)
            sweep_endpoint(matching, rank->endpoint);
}
