/* Pairs sends with receives. Each waits for the other in the receiver's partition, in the channel
 * of its envelope. A send from another partition comes as a packet, and is answered by one. */
#include <sys/param.h>

#include "analysis/edges/matching.h"

struct send_packet {
    struct operation *original;
    struct point start;
    struct transfer transfer;
    uint64_t skipped;
    uint32_t address, partition;
};

struct received_packet {
    struct operation *send;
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
    const struct address *a = left, *b = right;

    return a->job != b->job ? COMPARE(a->job, b->job) : COMPARE(a->rank, b->rank);
}

void addresses_find(struct matching *matching)
{
    size_t kept = 0;

    EACH (process, &matching->trace->processes)
        if (process->header.rank >= 0)
            *PUSH(&matching->addresses) = (struct address){.job = job_of(process),
                                                           .partition = process->partition,
                                                           .rank = process->header.rank};
    SORT(&matching->addresses, by_job_and_rank);
    EACH (address, &matching->addresses) {
        if (!kept || by_job_and_rank(address, &matching->addresses.items[kept - 1])) {
            *map_at(&matching->address_numbers, address->job, address->rank) = kept;
            matching->addresses.items[kept++] = *address;
        }
        matching->addresses.items[kept - 1].senders++;
        matching->addresses.items[kept - 1].receivers++;
    }
    matching->addresses.count = kept;
}

static struct address *look_up(const struct matching *matching, uint32_t job, int32_t rank)
{
    const uint64_t *number = tare_map_find(&matching->address_numbers, job, rank);

    return number ? &matching->addresses.items[*number] : NULL;
}

struct address *address_of(const struct matching *matching, const struct trace_process *process)
{
    return look_up(matching, job_of(process), process->header.rank);
}

/* Where no rank is missing, it needs no search. */
HOT struct address *peer_of(const struct matching *matching, const struct address *own,
                            int32_t peer)
{
    size_t guess = (size_t)(own - matching->addresses.items) + peer - own->rank;
    struct address *address =
        guess < matching->addresses.count ? &matching->addresses.items[guess] : NULL;

    return address && address->rank == peer && address->job == own->job
               ? address
               : look_up(matching, own->job, peer);
}

HOT void resolve_send(struct matching *matching, struct operation *send)
{
    if (send->has_ended)
        operation_resolve(matching, send);
    else
        send->is_paired = true;
}

HOT void answer(struct matching *matching, struct operation *send, bool is_taken)
{
    matching->counts.messages++;
    matching->counts.unmatched += !is_taken;
    matching->counts.outside += send->transfer.peer == TRACE_MPI_OUTSIDE;
    send->lacks_partner = !is_taken;
    if (send->rank)
        return resolve_send(matching, send);
    SEND_PACKET(send->partition, PACKET_RECEIVED,
                (struct received_packet){send->original, send->partner, send->partner_end,
                                         send->receiver_stall, is_taken});
    pool_give(pool_for(matching, OPERATION_SEND), send);
}

HOT void meet(struct operation *waiter, const struct operation *send)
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
HOT void deliver(struct matching *matching, struct operation *receive, const struct operation *send)
{
    struct operation *probe = receive->probe;

    meet(receive, send);
    receive->waiters = receive->is_bound;
    if (RARELY(probe)) {
        meet(probe, send);
        receive->waiters = probe->waiters = receive->waiters + probe->is_bound;
        operation_resolve(matching, probe);
    }
    if (send && is_known(receive->end) && !receive->is_uncertain)
        matching->order->ordered(matching->order->context, send->start, receive->end);
    if (!send && is_known(receive->end)) {
        matching->counts.messages++;
        matching->counts.unmatched++;
        matching->counts.outside += receive->transfer.peer == TRACE_MPI_OUTSIDE;
    }
    operation_resolve(matching, receive);
}

/* `send` may be NULL. */
HOT void pair(struct matching *matching, struct operation *send, struct operation *receive)
{
    if (!receive->has_ended) {
        receive->is_paired = true;
        receive->next = send;
        return;
    }
    if (RARELY(!send))
        return deliver(matching, receive, NULL);
    send->partner = receive->start;
    send->partner_end = receive->end;
    send->receiver_stall = receive->receiver_stall;
    deliver(matching, receive, send);
    answer(matching, send, true);
}

static void leave_alone(struct matching *matching, struct operation *operation)
{
    if (operation->transfer.kind == OPERATION_SEND)
        answer(matching, operation, false);
    else
        pair(matching, NULL, operation);
}

void channel_finish(struct matching *matching, struct operation *ended)
{
    if (ended->transfer.kind == OPERATION_SEND)
        operation_resolve(matching, ended);
    else
        pair(matching, ended->next, ended);
}

/* Returns whether `new` has had its turn. An operation that was skipped has one too. */
HOT bool take_turns(struct matching *matching, struct lists *channels, struct list *channel,
                    struct operation *new)
{
    for (struct operation *first = channel->first, *next; first; first = next) {
        uint64_t both = MIN(first->skipped, new->skipped);
        first->skipped -= both;
        new->skipped -= both;
        if (RARELY(first->skipped)) {
            first->skipped--;
            leave_alone(matching, new);
            return true;
        }
        next = drop_first(channels, channel);
        if (next) { /* they have mostly waited for long enough to leave the cache */
            prefetched(next->next, sizeof *next);
            prefetched(next->call, sizeof *next->call);
        }
        if (MOSTLY(!new->skipped)) {
            bool sends = new->transfer.kind == OPERATION_SEND;
            pair(matching, sends ? new : first, sends ? first : new);
            return true;
        }
        new->skipped--;
        leave_alone(matching, first);
    }
    return false;
}

static bool has_ended(const struct matching *matching, const struct address *address,
                      const struct operation *waiting)
{
    if (waiting->transfer.kind == OPERATION_SEND)
        return !address->receivers;
    const struct address *sender = peer_of(matching, address, waiting->transfer.peer);
    return !sender || !sender->senders;
}

static void enter(struct matching *matching, struct address *address, int32_t sender,
                  struct operation *new)
{
    struct list_key key = {new->transfer.communicator, pattern_of(sender, new->transfer.tag)};
    struct list *channel = list_find(&address->channels, key);

    if (channel && ((struct operation *)channel->first)->transfer.kind != new->transfer.kind &&
        take_turns(matching, &address->channels, channel, new))
        return;
    if (RARELY(has_ended(matching, address, new)))
        leave_alone(matching, new);
    else
        append_operation(list_add(&address->channels, key), new);
}

void channel_send(struct matching *matching, struct operation *send)
{
    struct address *address = peer_of(matching, send->rank->address, send->transfer.peer);

    if (!address)
        leave_alone(matching, send);
    else if (address->partition == partitions.own)
        enter(matching, address, send->transfer.rank, send);
    else
        SEND_PACKET(address->partition, PACKET_SEND,
                    (struct send_packet){send, send->start, send->transfer, send->skipped,
                                         address - matching->addresses.items, partitions.own});
}

void channel_receive(struct matching *matching, struct operation *receive)
{
    enter(matching, receive->rank->address, receive->transfer.peer, receive);
}

void channels_tell_end(struct matching *matching, const struct address *address)
{
    SEND_PACKET(EVERY_PARTITION, PACKET_ENDED, (uint64_t){address - matching->addresses.items});
}

static void take_send(struct matching *matching, const struct send_packet *packet)
{
    struct operation *copy = pool_take(pool_for(matching, OPERATION_SEND), sizeof *copy);

    *copy = (struct operation){.start = packet->start,
                               .transfer = packet->transfer,
                               .skipped = packet->skipped,
                               .original = packet->original,
                               .partition = packet->partition};
    enter(matching, &matching->addresses.items[packet->address], copy->transfer.rank, copy);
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
        matching->addresses.items[*NEXT_PACKET(received, uint64_t)].senders--;
        matching->has_new_ends = true;
    }
}

static void sweep_address(struct matching *matching, struct address *address)
{
    struct lists open = {0};

    EACH_LIST (channel, &address->channels) {
        if (!has_ended(matching, address, channel->first)) {
            *list_add(&open, channel->key) = *channel;
            continue;
        }
        for (struct operation *operation = channel->first, *next; operation; operation = next) {
            next = operation->next;
            leave_alone(matching, operation);
        }
    }
    free(address->channels.entries);
    address->channels = open;
}

void channels_sweep(struct matching *matching)
{
    matching->has_new_ends = false;
    EACH (rank, &matching->ranks)
        if (rank->address->channels.count)
            sweep_address(matching, rank->address);
}
