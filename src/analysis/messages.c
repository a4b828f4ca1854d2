/* MPI keeps the order of messages with one envelope, so its n-th send meets its n-th posted
 * receive. */
#include "analysis/messages.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/log.h"

#define COLLECTIVES (UINT64_C(1) << 32) /* keeps their requests apart from those of messages */

struct channel {
    uint64_t sends, receives, skipped_receives;
    uint32_t probe; /* index + 1 */
};

/* A receive or a probe, until its send is known. */
struct receipt {
    struct trace_message message;
    uint64_t skipped; /* just before it */
    uint32_t channel, probe;
    struct message_point posted, received;
    uint32_t matched; /* index + 1 of its message */
};

struct matching {
    struct exchange *exchange;
    const struct trace *trace;
    int64_t *calls;                 /* by thread: when its latest MPI call began */
    ARRAY(struct receipt) receipts; /* in the order of posting */
    ARRAY(struct channel) channels;
    struct tare_map channel_numbers, collectives;
    struct tare_map sends;    /* channel, ordinal -> message */
    struct tare_map requests; /* process, request -> the role of its completion */
};

static uint32_t channel_of(struct matching *matching, struct trace_envelope envelope,
                           int32_t sender, int32_t receiver)
{
    uint64_t *number =
        map_at(&matching->channel_numbers,
               envelope.communicator + (uint32_t)envelope.tag * UINT64_C(0x9e3779b97f4a7c15),
               (uint64_t)(uint32_t)sender << 32 | (uint32_t)receiver);

    *number = *number ? *number : matching->channels.count + 1;
    AT(&matching->channels, *number - 1);
    return *number - 1;
}

static void await(struct matching *matching, int32_t rank, uint64_t request, enum role_kind kind,
                  uint32_t index)
{
    *map_at(&matching->requests, rank, request) = (uint64_t)kind << 32 | index;
}

static struct record_role complete(struct matching *matching, int32_t rank, uint64_t request)
{
    uint64_t role = *map_at(&matching->requests, rank, request);

    tare_map_remove(&matching->requests, rank, request);
    return (struct record_role){role >> 32, (uint32_t)role};
}

static struct record_role add_send(struct matching *matching, int32_t rank,
                                   struct trace_message send, unsigned flags,
                                   struct message_point point)
{
    uint32_t index = matching->exchange->messages.count,
             channel = channel_of(matching, send.envelope, rank, send.envelope.peer);

    *PUSH(&matching->exchange->messages) =
        (struct message){.communicator = send.envelope.communicator,
                         .bytes = send.bytes,
                         .sender = rank,
                         .receiver = send.envelope.peer,
                         .tag = send.envelope.tag,
                         .flags = flags,
                         .sent = point};
    *map_at(&matching->sends, channel, matching->channels.items[channel].sends++) = index + 1;
    await(matching, rank, send.request, ROLE_SEND_DONE, index);
    return (struct record_role){ROLE_SENT, index};
}

static struct record_role add_receive(struct matching *matching, int32_t rank,
                                      struct trace_message receive, struct message_point point)
{
    struct record_role role = complete(matching, rank, receive.request);
    uint32_t number = channel_of(matching, receive.envelope, receive.envelope.peer, rank);
    struct channel *channel = &matching->channels.items[number];

    if (role.kind != ROLE_RECEIVED)
        role = (struct record_role){ROLE_RECEIVED, matching->receipts.count};
    struct receipt *receipt = AT(&matching->receipts, role.index);
    *receipt = (struct receipt){
        receive, channel->skipped_receives, number, channel->probe, receipt->posted, point, 0};
    receipt->message.request = rank;
    channel->skipped_receives = channel->probe = 0;
    return role;
}

static struct record_role add_probe(struct matching *matching, int32_t rank,
                                    struct trace_envelope envelope, struct message_point point)
{
    uint32_t number = channel_of(matching, envelope, envelope.peer, rank);

    if (matching->channels.items[number].probe)
        return (struct record_role){0};
    PUSH(&matching->receipts)->posted = point;
    matching->channels.items[number].probe = matching->receipts.count;
    return (struct record_role){ROLE_PROBED, matching->receipts.count - 1};
}

static struct record_role add_member(struct matching *matching, int32_t rank,
                                     struct trace_collective call, unsigned flags,
                                     struct message_point point)
{
    struct exchange *exchange = matching->exchange;
    uint64_t *number = map_at(&matching->collectives, call.communicator.id, call.sequence);

    if (!*number) {
        *PUSH(&exchange->collectives) = (struct collective){call.communicator.id,
                                                            call.communicator.size,
                                                            TRACE_MPI_ANY,
                                                            call.operation,
                                                            call.flow,
                                                            flags & REQUEST_BLOCKING};
        *number = exchange->collectives.count;
    }
    if (call.root == rank)
        exchange->collectives.items[*number - 1].root = (int32_t)call.communicator.rank;
    *map_at(&exchange->ranks, call.communicator.id, rank) = call.communicator.rank;
    *PUSH(&exchange->members) = (struct member){.collective = *number - 1,
                                                .rank = call.communicator.rank,
                                                .is_root = call.root == rank,
                                                .sent = call.sent,
                                                .received = call.received,
                                                .started = point};
    await(matching, rank, COLLECTIVES | collective_request(call), ROLE_DONE,
          exchange->members.count - 1);
    return (struct record_role){ROLE_STARTED, exchange->members.count - 1};
}

static struct record_role add_done(struct matching *matching, int32_t rank, uint32_t request,
                                   unsigned flags, struct message_point point)
{
    struct record_role role =
        complete(matching, rank, (flags & REQUEST_COLLECTIVE ? COLLECTIVES : 0) | request);

    if (role.kind == ROLE_DONE) {
        matching->exchange->members.items[role.index].done = point;
    } else if (role.kind == ROLE_SEND_DONE && !(flags & (REQUEST_CANCELLED | REQUEST_ABANDONED))) {
        matching->exchange->messages.items[role.index].send_done = point;
    } else {
        role.kind = ROLE_NONE;
    }
    return role;
}

static void add_skipped(struct matching *matching, int32_t rank, struct trace_skipped skipped,
                        bool receives)
{
    int32_t peer = skipped.envelope.peer;
    uint32_t number =
        channel_of(matching, skipped.envelope, receives ? peer : rank, receives ? rank : peer);
    struct channel *channel = &matching->channels.items[number];

    *(receives ? &channel->skipped_receives : &channel->sends) += skipped.count;
}

static struct record_role add_record(struct matching *matching, const struct trace_event *event)
{
    int32_t rank = process_of_thread(matching->trace, event->thread)->header.rank;
    struct message_point point = {event->time, matching->calls[event->thread], event->thread, true};
    struct trace_message message;
    struct trace_collective collective;
    struct trace_skipped skipped;
    struct trace_communicator communicator;
    struct trace_envelope envelope;
    uint32_t request;

    point.call = event->depth && point.call ? point.call : event->time;
    if (event->type == TRACE_MPI_SEND && PAYLOAD(event, &message))
        return add_send(matching, rank, message, event->flags, point);
    if (event->type == TRACE_MPI_RECEIVE && PAYLOAD(event, &message))
        return add_receive(matching, rank, message, point);
    if (event->type == TRACE_MPI_PROBE && PAYLOAD(event, &envelope))
        return add_probe(matching, rank, envelope, point);
    if (event->type == TRACE_MPI_COLLECTIVE && PAYLOAD(event, &collective))
        return add_member(matching, rank, collective, event->flags, point);
    if (event->type == TRACE_MPI_DONE && PAYLOAD(event, &request))
        return add_done(matching, rank, request, event->flags, point);
    if (event->type == TRACE_MPI_POST && PAYLOAD(event, &message)) {
        PUSH(&matching->receipts)->posted = point;
        await(matching, rank, message.request, ROLE_RECEIVED, matching->receipts.count - 1);
        return (struct record_role){ROLE_POSTED, matching->receipts.count - 1};
    }
    if (event->type == TRACE_MPI_SKIPPED && PAYLOAD(event, &skipped))
        add_skipped(matching, rank, skipped, event->flags & SKIPPED_RECEIVES);
    if (event->type == TRACE_MPI_COMMUNICATOR && PAYLOAD(event, &communicator))
        *map_at(&matching->exchange->ranks, communicator.id, rank) = communicator.rank;
    return (struct record_role){0};
}

static void visit(void *context, const struct trace_event *event)
{
    struct matching *matching = context;

    if (event->type > TRACE_END) {
        struct record_role role = add_record(matching, event);
        *PUSH(&AT(&matching->exchange->threads, event->thread)->roles) = role;
    } else if (matching->trace->names.items[event->name].kind == KIND_MPI) {
        matching->calls[event->thread] = event->type == TRACE_BEGIN ? event->time : 0;
    }
}

static void match_receipt(struct matching *matching, struct receipt *receipt)
{
    struct exchange *exchange = matching->exchange;
    struct channel *channel = AT(&matching->channels, receipt->channel);
    struct trace_envelope envelope = receipt->message.envelope;
    const uint64_t *send =
        tare_map_find(&matching->sends, receipt->channel, channel->receives += receipt->skipped);

    channel->receives++;
    if (!send)
        *PUSH(&exchange->messages) = (struct message){.communicator = envelope.communicator,
                                                      .bytes = receipt->message.bytes,
                                                      .sender = envelope.peer,
                                                      .receiver = (int32_t)receipt->message.request,
                                                      .tag = envelope.tag};
    receipt->matched = send ? *send : exchange->messages.count;
    struct message *message = AT(&exchange->messages, receipt->matched - 1);
    message->posted = receipt->posted;
    message->received = receipt->received;
    if (receipt->probe) {
        matching->receipts.items[receipt->probe - 1].matched = receipt->matched;
        message->probed = matching->receipts.items[receipt->probe - 1].posted;
    }
}

static void match_receipts(struct matching *matching)
{
    EACH (receipt, &matching->receipts)
        if (receipt->received.known)
            match_receipt(matching, receipt);
    EACH (thread, &matching->exchange->threads) {
        EACH (role, &thread->roles) {
            if (role->kind < ROLE_POSTED || role->kind > ROLE_PROBED)
                continue;
            uint32_t matched = AT(&matching->receipts, role->index)->matched;
            *role = (struct record_role){matched ? role->kind : ROLE_NONE, matched - 1};
        }
    }
    EACH (message, &matching->exchange->messages)
        matching->exchange->unmatched += !is_matched(message);
}

static int match(struct exchange *exchange, struct trace *trace)
{
    struct matching matching = {
        .exchange = exchange, .trace = trace, .calls = NEW(int64_t, trace->threads.count)};
    int error = 0;

    EACH (process, &trace->processes)
        if (!error && process->header.rank >= 0)
            error =
                trace_pass(trace_read_selected(trace, process->first_thread, process->thread_count,
                                               MESSAGE_TYPES | REGION_TYPES),
                           visit, &matching);
    match_receipts(&matching);
    free(matching.calls);
    free(matching.receipts.items);
    free(matching.channels.items);
    tare_map_free(&matching.channel_numbers);
    tare_map_free(&matching.collectives);
    tare_map_free(&matching.sends);
    tare_map_free(&matching.requests);
    return error;
}

/* By clock domain. False if no shifts help, as when clocks have wandered between their two
 * measurements. */
static bool find_shifts(const struct exchange *exchange, const struct trace *trace,
                        struct tare_map *shifts)
{
    for (size_t round = 0; round <= shifts->count; round++) {
        bool moved = false;
        EACH (message, &exchange->messages) {
            if (!is_matched(message))
                continue;
            int64_t sent =
                message->sent.time +
                (int64_t)*map_at(
                    shifts, process_of_thread(trace, message->sent.thread)->header.clock_domain, 0);
            uint64_t *shift = map_at(
                shifts, process_of_thread(trace, message->received.thread)->header.clock_domain, 0);
            if (message->received.time + (int64_t)*shift < sent) {
                *shift = sent - message->received.time;
                moved = true;
            }
            if (*shift > (uint64_t)trace->end)
                return false;
        }
        if (!moved)
            return round > 0;
    }
    return false;
}

int exchange_read(struct exchange *exchange, struct trace *trace)
{
    struct tare_map by_domain = {0};
    int error = match(exchange, trace);

    if (!error && find_shifts(exchange, trace, &by_domain)) {
        int64_t *shifts = NEW(int64_t, trace->processes.count);
        for (size_t i = 0; i < trace->processes.count; i++)
            shifts[i] =
                (int64_t)*map_at(&by_domain, trace->processes.items[i].header.clock_domain, 0);
        trace_shift(trace, shifts);
        free(shifts);
        exchange_free(exchange);
        error = match(exchange, trace);
    }
    tare_map_free(&by_domain);
    if (!error && exchange->unmatched)
        tare_log("%" PRIu64 " of %zu messages have only one of their ends in the trace",
                 exchange->unmatched, exchange->messages.count);
    return error;
}

struct record_role exchange_next_role(struct exchange *exchange, const struct trace_event *event)
{
    struct thread_roles *thread = AT(&exchange->threads, event->thread);

    return thread->next < thread->roles.count ? thread->roles.items[thread->next++]
                                              : (struct record_role){0};
}

void exchange_free(struct exchange *exchange)
{
    EACH (thread, &exchange->threads)
        free(thread->roles.items);
    free(exchange->threads.items);
    free(exchange->messages.items);
    free(exchange->members.items);
    free(exchange->collectives.items);
    tare_map_free(&exchange->ranks);
    *exchange = (struct exchange){0};
}
