#include "analysis/messages.h"

#include <inttypes.h>

#include "analysis/clocks.h"
#include "analysis/pairing.h"
#include "base/log.h"

#define COMPLETION_TYPES                                                                           \
    (TRACE_TYPE(TRACE_MPI_RECEIVE) | TRACE_TYPE(TRACE_MPI_DONE) | TRACE_TYPE(TRACE_MPI_PROBE))
#define COLLECTIVES (UINT64_C(1) << 32) /* keeps their requests apart from those of messages */

struct caller {
    int64_t call;        /* when its latest MPI call began */
    int64_t polls_since; /* the end of the last one in which something arrived */
    bool has_completed;  /* in the latest */
};

struct matching {
    struct exchange *exchange;
    const struct trace *trace;
    struct caller *callers; /* by thread */
    struct pairing pairing;
    struct tare_map collectives;

    /* Of the process that is being read. */
    uint32_t process;
    int32_t rank;
    uint64_t job;             /* makes the ids of its communicators differ from other jobs' */
    struct tare_map requests; /* -> the role of its completion */
};

static uint32_t channel_of(struct matching *matching, struct trace_envelope envelope, bool receives)
{
    envelope.communicator += matching->job;
    return pairing_channel(&matching->pairing, envelope, receives ? envelope.peer : matching->rank,
                           receives ? matching->rank : envelope.peer);
}

static void await(struct matching *matching, uint64_t request, enum role_kind kind, uint32_t index)
{
    *map_at(&matching->requests, request, 0) = (uint64_t)kind << 32 | index;
}

static struct record_role complete(struct matching *matching, uint64_t request)
{
    uint64_t role = *map_at(&matching->requests, request, 0);

    tare_map_remove(&matching->requests, request, 0);
    return (struct record_role){role >> 32, (uint32_t)role};
}

static struct record_role add_send(struct matching *matching, struct trace_message send,
                                   unsigned flags, struct message_point point)
{
    uint32_t index = matching->exchange->messages.count,
             number = channel_of(matching, send.envelope, false);
    struct channel *channel = AT(&matching->pairing.channels, number);

    *PUSH(&matching->exchange->messages) = (struct message){.communicator = channel->communicator,
                                                            .bytes = send.bytes,
                                                            .sender = channel->sender,
                                                            .receiver = channel->receiver,
                                                            .tag = channel->tag,
                                                            .flags = flags,
                                                            .sent = point};
    *PUSH(&matching->pairing.sends) = (struct send){number, channel->skipped_sends};
    channel->skipped_sends = 0;
    await(matching, send.request, ROLE_SEND_DONE, index);
    return (struct record_role){ROLE_SENT, index};
}

static struct record_role add_post(struct matching *matching, uint32_t request,
                                   struct message_point point)
{
    uint32_t index = matching->pairing.receipts.count;

    PUSH(&matching->pairing.receipts)->posted = point;
    await(matching, request, ROLE_RECEIVED, index);
    return (struct record_role){ROLE_POSTED, index};
}

static struct record_role add_receive(struct matching *matching, struct trace_message receive,
                                      unsigned flags, struct message_point point)
{
    struct record_role role = complete(matching, receive.request);
    uint32_t number = channel_of(matching, receive.envelope, true);
    struct channel *channel = AT(&matching->pairing.channels, number);
    bool abandoned = flags & REQUEST_ABANDONED;

    if (role.kind != ROLE_RECEIVED)
        role = (struct record_role){ROLE_RECEIVED, matching->pairing.receipts.count};
    struct receipt *receipt = AT(&matching->pairing.receipts, role.index);
    *receipt = (struct receipt){.bytes = receive.bytes,
                                .skipped = channel->skipped_receives,
                                .channel = number,
                                .probe = channel->probe,
                                .posted = receipt->posted,
                                .received = abandoned ? (struct message_point){0} : point,
                                .ended = true};
    channel->skipped_receives = channel->probe = 0;
    return abandoned ? (struct record_role){0} : role;
}

static struct record_role add_probe(struct matching *matching, struct trace_envelope envelope,
                                    struct message_point point)
{
    struct pairing *pairing = &matching->pairing;
    struct channel *channel = AT(&pairing->channels, channel_of(matching, envelope, true));

    if (channel->probe)
        return (struct record_role){0};
    PUSH(&pairing->receipts)->posted = point;
    channel->probe = pairing->receipts.count;
    return (struct record_role){ROLE_PROBED, pairing->receipts.count - 1};
}

/* Returns the id that it has in the exchange. */
static uint64_t add_communicator(struct matching *matching, struct trace_communicator joined)
{
    uint64_t id = joined.id + matching->job;

    *map_at(&matching->exchange->ranks, id, matching->process) = joined.rank;
    return id;
}

static struct record_role add_member(struct matching *matching, struct trace_collective call,
                                     unsigned flags, struct message_point point)
{
    struct exchange *exchange = matching->exchange;
    uint64_t communicator = add_communicator(matching, call.communicator);
    uint64_t *number = map_at(&matching->collectives, communicator, call.sequence);
    bool is_root = call.root == matching->rank;

    if (!*number) {
        *PUSH(&exchange->collectives) = (struct collective){.communicator = communicator,
                                                            .size = call.communicator.size,
                                                            .root = TRACE_MPI_ANY,
                                                            .operation = call.operation,
                                                            .flow = call.flow,
                                                            .blocking = flags & REQUEST_BLOCKING};
        *number = exchange->collectives.count;
    }
    struct collective *collective = AT(&exchange->collectives, *number - 1);
    collective->present++;
    if (is_root)
        collective->root = (int32_t)matching->process;
    *PUSH(&exchange->members) = (struct member){.collective = *number - 1,
                                                .rank = call.communicator.rank,
                                                .is_root = is_root,
                                                .sent = call.sent,
                                                .received = call.received,
                                                .started = point};
    await(matching, COLLECTIVES | collective_request(call), ROLE_DONE, exchange->members.count - 1);
    return (struct record_role){ROLE_STARTED, exchange->members.count - 1};
}

static struct record_role add_done(struct matching *matching, uint32_t request, unsigned flags,
                                   struct message_point point)
{
    struct exchange *exchange = matching->exchange;
    struct record_role role =
        complete(matching, (flags & REQUEST_COLLECTIVE ? COLLECTIVES : 0) | request);

    if (role.kind == ROLE_SEND_DONE)
        exchange->messages.items[role.index].flags |= flags & REQUEST_CANCELLED;
    if (flags & (REQUEST_CANCELLED | REQUEST_ABANDONED) || role.kind == ROLE_RECEIVED)
        return (struct record_role){0};
    if (role.kind == ROLE_DONE)
        exchange->members.items[role.index].done = point;
    if (role.kind == ROLE_SEND_DONE)
        exchange->messages.items[role.index].send_done = point;
    return role;
}

static void add_skipped(struct matching *matching, struct trace_skipped skipped, bool receives)
{
    struct channel *channel =
        AT(&matching->pairing.channels, channel_of(matching, skipped.envelope, receives));

    *(receives ? &channel->skipped_receives : &channel->skipped_sends) += skipped.count;
}

static bool is_blocking_send(const struct trace_event *done)
{
    return done->type == TRACE_MPI_DONE &&
           (done->flags & (REQUEST_BLOCKING | REQUEST_COLLECTIVE)) == REQUEST_BLOCKING;
}

static struct record_role add_record(struct matching *matching, const struct trace_event *event)
{
    struct caller *caller = &matching->callers[event->thread];
    struct message_point point = {event->time, caller->call, event->thread, true,
                                  event->flags & REQUEST_BLOCKING ? event->time
                                                                  : caller->polls_since};
    struct trace_message message;
    struct trace_collective collective;
    struct trace_skipped skipped;
    struct trace_communicator communicator;
    struct trace_envelope envelope;
    uint32_t request;

    caller->has_completed |= is_type(event->type, COMPLETION_TYPES) && !is_blocking_send(event);
    point.call = event->depth && point.call ? point.call : event->time;
    if (event->type == TRACE_MPI_SEND && PAYLOAD(event, &message))
        return add_send(matching, message, event->flags, point);
    if (event->type == TRACE_MPI_RECEIVE && PAYLOAD(event, &message))
        return add_receive(matching, message, event->flags, point);
    if (event->type == TRACE_MPI_PROBE && PAYLOAD(event, &envelope))
        return add_probe(matching, envelope, point);
    if (event->type == TRACE_MPI_COLLECTIVE && PAYLOAD(event, &collective))
        return add_member(matching, collective, event->flags, point);
    if (event->type == TRACE_MPI_DONE && PAYLOAD(event, &request))
        return add_done(matching, request, event->flags, point);
    if (event->type == TRACE_MPI_POST && PAYLOAD(event, &message))
        return add_post(matching, message.request, point);
    if (event->type == TRACE_MPI_SKIPPED && PAYLOAD(event, &skipped))
        add_skipped(matching, skipped, event->flags & SKIPPED_RECEIVES);
    if (event->type == TRACE_MPI_COMMUNICATOR && PAYLOAD(event, &communicator))
        add_communicator(matching, communicator);
    return (struct record_role){0};
}

static void visit(void *context, const struct trace_event *event)
{
    struct matching *matching = context;
    struct caller *caller = &matching->callers[event->thread];

    if (is_type(event->type, MESSAGE_TYPES)) {
        struct record_role role = add_record(matching, event);
        *PUSH(&AT(&matching->exchange->threads, event->thread)->roles) = role;
    } else if (event->type == TRACE_CALLS) {
        polls_add(&AT(&matching->exchange->threads, event->thread)->polls,
                  caller->call ? caller->call : event->time, event->time);
    } else if (matching->trace->names.items[event->name].kind == KIND_MPI) {
        *caller = (struct caller){.call = event->type == TRACE_BEGIN ? event->time : 0,
                                  .polls_since =
                                      caller->has_completed ? event->time : caller->polls_since};
    }
}

static int read_process(struct matching *matching, struct trace *trace, uint32_t index)
{
    const struct trace_process *process = &trace->processes.items[index];

    matching->process = index;
    matching->rank = process->header.rank;
    matching->job =
        trace_property(process, TRACE_MPI_JOB) ? process->job * UINT64_C(0xd6e8feb86659fd93) : 0;
    int error =
        trace_pass(trace_read_selected(trace, process->first_thread, process->thread_count,
                                       MESSAGE_TYPES | REGION_TYPES | TRACE_TYPE(TRACE_CALLS)),
                   visit, matching);
    tare_map_free(&matching->requests);
    return error;
}

/* Until the pairing, the roles of a receiver's records point to receipts. */
static void point_to_messages(struct exchange *exchange, struct pairing *pairing)
{
    EACH (thread, &exchange->threads) {
        EACH (role, &thread->roles) {
            if (role->kind < ROLE_POSTED || role->kind > ROLE_PROBED)
                continue;
            uint32_t matched = AT(&pairing->receipts, role->index)->matched;
            *role = (struct record_role){matched ? role->kind : ROLE_NONE, matched - 1};
        }
    }
}

static int match(struct exchange *exchange, struct trace *trace)
{
    struct matching matching = {
        .exchange = exchange, .trace = trace, .callers = NEW(struct caller, trace->threads.count)};
    int error = 0;

    exchange_free(exchange);
    for (size_t i = 0; !error && i < trace->processes.count; i++)
        if (trace->processes.items[i].header.rank >= 0)
            error = read_process(&matching, trace, i);
    pairing_finish(&matching.pairing, exchange);
    point_to_messages(exchange, &matching.pairing);
    EACH (message, &exchange->messages) {
        exchange->unmatched += is_unmatched(message);
        exchange->cancelled += is_cancelled(message);
    }
    free(matching.callers);
    pairing_free(&matching.pairing);
    tare_map_free(&matching.collectives);
    return error;
}

static void log_unmatched(const struct exchange *exchange)
{
    uint64_t outside = 0;

    EACH (message, &exchange->messages)
        outside += is_unmatched(message) &&
                   (message->sender == TRACE_MPI_OUTSIDE || message->receiver == TRACE_MPI_OUTSIDE);
    OWNED *cause = text_of("; %" PRIu64 " of them have the other in another job", outside);
    tare_log("%" PRIu64 " of %" PRIu64 " messages have only one of their ends in the trace%s",
             exchange->unmatched, exchange->messages.count - exchange->cancelled,
             outside ? cause : "");
}

static void log_incomplete(const struct exchange *exchange)
{
    size_t count = 0;

    EACH (collective, &exchange->collectives)
        count += collective->present < collective->size;
    if (count)
        tare_log("%zu of %zu collectives have only some of their members in the trace", count,
                 exchange->collectives.count);
}

int exchange_read(struct exchange *exchange, struct trace *trace)
{
    int error = match(exchange, trace);

    if (!error && clocks_estimate(exchange, trace))
        error = match(exchange, trace);
    if (!error && clocks_keep_order(exchange, trace))
        error = match(exchange, trace);
    if (!error && !is_summary(trace) && clocks_count_unaligned(trace))
        tare_log(
            "the program's messages do not align the clocks of %zu of its ranks; waits between "
            "nodes are off by as much as their real-time clocks",
            clocks_count_unaligned(trace));
    if (!error && exchange->unmatched)
        log_unmatched(exchange);
    if (!error && !trace->missing.count) /* the reader's notice has said it */
        log_incomplete(exchange);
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
    EACH (thread, &exchange->threads) {
        free(thread->roles.items);
        free(thread->polls.items);
    }
    free(exchange->threads.items);
    free(exchange->messages.items);
    free(exchange->members.items);
    free(exchange->collectives.items);
    tare_map_free(&exchange->ranks);
    *exchange = (struct exchange){0};
}
