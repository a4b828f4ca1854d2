/* Turns one rank's records into operations. An operation starts with one record and ends with
 * another, and the id of its request connects the two. */
#include <assert.h>
#include <sys/param.h>

#include "analysis/edges/matching.h"
#include "format/reader/inline.h"

/* Keeps the requests of collectives apart from those of messages. */
enum request_space {
    MESSAGE_REQUESTS,
    COLLECTIVE_REQUESTS
};

enum {
    PREFETCHED_ENTRIES = 32 /* of each of a rank's tables, before a batch */
};

/* Any large odd factor would do. */
uint64_t salt_of(const struct trace_process *process)
{
    if (!trace_property(process, TRACE_MPI_JOB))
        return 0;
    return process->job * UINT64_C(0xd6e8feb86659fd93);
}

static void give_joined(const struct matching *matching, const struct rank *rank,
                        struct trace_communicator communicator)
{
    communicator.id += rank->salt;
    if (matching->consumer->joined)
        matching->consumer->joined(matching->consumer->context, rank->process, communicator);
}

HOT struct mpi_operation *new_operation(struct matching *matching, struct rank *rank,
                                        enum operation_kind kind, struct trace_envelope envelope,
                                        unsigned flags)
{
    static const struct mpi_operation none;
    struct mpi_operation *operation = pool_take(pool_for(matching, kind), sizeof *operation);

    *operation = none;
    operation->rank = rank;
    operation->transfer = (struct transfer){.communicator = envelope.communicator + rank->salt,
                                            .rank = rank->endpoint->rank,
                                            .peer = envelope.peer,
                                            .tag = envelope.tag,
                                            .kind = kind,
                                            .flags = flags};
    return operation;
}

HOT void end_operation(struct matching *matching, struct mpi_operation *operation)
{
    operation->has_ended = true;
    operation->rank->backlog++;
    if (operation->transfer.kind == OPERATION_COLLECTIVE)
        collective_join(matching, operation);
    else if (!operation->is_passed_on)
        turn_end(matching, operation);
    else if (operation->is_paired)
        channel_finish(matching, operation);
}

/* Its completion is not in the trace. A receive may then have been counted among the skipped ones,
 * or have got no message that is known. */
void operation_give_up(struct matching *matching, struct mpi_operation *operation)
{
    if (operation->transfer.kind == OPERATION_RECEIVE && !operation->is_passed_on)
        operation->is_cancelled = operation->transfer.ordinal < operation->rank->paused_at ||
                                  operation->rank->may_cancel || has_wildcard(operation->pattern);
    /* If it has got a message after all, those behind it are paired wrongly. */
    if (operation->is_cancelled && (operation->next || operation->blocked))
        give_gap(matching, operation->rank, GAP_SILENCE);
    end_operation(matching, operation);
}

HOT void open_request(struct matching *matching, struct mpi_operation *operation,
                      enum request_space space, uint32_t request)
{
    struct list *entry = list_add(&operation->rank->requests, (struct list_key){request, space});
    struct mpi_operation *earlier = entry->first;

    entry->first = operation;
    if (RARELY(earlier))
        operation_give_up(matching, earlier);
}

HOT struct mpi_operation *close_request(struct rank *rank, enum request_space space,
                                        uint32_t request)
{
    struct list *entry = list_find(&rank->requests, (struct list_key){request, space});
    struct mpi_operation *operation = entry ? entry->first : NULL;

    if (entry)
        list_remove(&rank->requests, entry);
    return operation;
}

HOT void start_message(struct matching *matching, struct rank *rank, enum operation_kind kind,
                       const struct trace_message *message, unsigned flags, struct point point)
{
    struct mpi_operation *operation = new_operation(matching, rank, kind, message->envelope, flags);

    operation->start = point;
    operation->transfer.bytes = message->bytes;
    if (kind == OPERATION_SEND) {
        operation->transfer.ordinal = rank->sends++;
        if (RARELY(rank->skipped_sends.count))
            operation->skipped = skipped_take(operation);
    } else {
        operation->transfer.ordinal = rank->receives++;
    }
    turn_take(matching, rank, operation);
    open_request(matching, operation, MESSAGE_REQUESTS, message->request);
}

HOT void post_receive(struct matching *matching, struct rank *rank, struct calling_thread *caller,
                      const struct trace_message *message, unsigned flags, struct point point)
{
    start_message(matching, rank, OPERATION_RECEIVE, message, flags, point);
    caller->posted = message->request;
}

static void start_collective(struct matching *matching, struct rank *rank,
                             const struct trace_collective *call, unsigned flags,
                             struct point point)
{
    struct trace_envelope envelope = {.communicator = call->communicator.id, .peer = call->root};
    struct mpi_operation *operation =
        new_operation(matching, rank, OPERATION_COLLECTIVE, envelope, flags);

    operation->start = point;
    operation->member = pool_take(&matching->members, roundup(sizeof *call, sizeof(void *)));
    *operation->member = *call;
    give_joined(matching, rank, call->communicator);
    open_request(matching, operation, COLLECTIVE_REQUESTS, collective_request(*call));
}

HOT void complete(struct matching *matching, struct calling_thread *caller,
                  struct mpi_operation *operation, struct point point)
{
    operation->end = point;
    if (!matching->consumer->edge)
        return;
    call_add(matching, caller, operation);
    if (MOSTLY(caller->name != TRACE_NO_NAME))
        return;
    /* The call is not in the trace, so no end of it will come. */
    if (operation->rank->is_thinned)
        give_gap(matching, operation->rank, GAP_THINNING);
    call_end(matching, caller);
}

/* Whether the thread's polls may have been for this operation: not if it has started after them. */
HOT bool ends_polls(const struct calling_thread *caller, const struct mpi_operation *ended)
{
    const struct poll_history *polls = &caller->polls;

    return !polls->runs.count || ended->transfer.flags & REQUEST_BLOCKING ||
           ended->start.time < (double)polls->runs.items[polls->runs.count - 1].end;
}

HOT void end_receive(struct matching *matching, struct rank *rank, struct calling_thread *caller,
                     const struct trace_message *message, unsigned flags, struct point point)
{
    struct mpi_operation *receive = close_request(rank, MESSAGE_REQUESTS, message->request);

    if (RARELY(!receive || receive->transfer.kind != OPERATION_RECEIVE)) {
        /* Its post is not in the trace, as after a pause. */
        if (receive)
            operation_give_up(matching, receive);
        receive = new_operation(matching, rank, OPERATION_RECEIVE, message->envelope, flags);
        receive->transfer.ordinal = rank->receives++;
        turn_take(matching, rank, receive);
    }
    receive->transfer.peer = message->envelope.peer;
    receive->transfer.tag = message->envelope.tag;
    receive->transfer.bytes = message->bytes;
    receive->receiver_stall = caller->stall;
    if (RARELY(rank->skipped_receives.count) && !receive->is_passed_on)
        receive->skipped = skipped_take(receive);
    caller->has_received |= ends_polls(caller, receive);
    if (!(flags & REQUEST_ABANDONED))
        complete(matching, caller, receive, point);
    end_operation(matching, receive);
    if (RARELY(rank->next_check && rank->receives >= rank->next_check))
        pauses_check(matching, rank);
}

HOT void end_request(struct matching *matching, struct rank *rank, struct calling_thread *caller,
                     uint32_t request, unsigned flags, struct point point)
{
    struct mpi_operation *operation = close_request(
        rank, flags & REQUEST_COLLECTIVE ? COLLECTIVE_REQUESTS : MESSAGE_REQUESTS, request);
    /* A receive that has got a message ends in end_receive. */
    bool is_void =
        flags & REQUEST_CANCELLED || (operation && operation->transfer.kind == OPERATION_RECEIVE);
    bool is_blocking_send = (flags & (REQUEST_BLOCKING | REQUEST_COLLECTIVE)) == REQUEST_BLOCKING;

    if (!is_blocking_send)
        caller->has_received |= !operation || ends_polls(caller, operation);
    if (!operation)
        return;
    operation->is_cancelled = is_void && !operation->is_passed_on;
    if (!is_void && !(flags & REQUEST_ABANDONED))
        complete(matching, caller, operation, point);
    end_operation(matching, operation);
}

/* A matched probe has posted the receive of its message in the same call. */
static struct mpi_operation *receive_posted_by(const struct rank *rank,
                                               const struct calling_thread *caller)
{
    const struct list *entry =
        list_find(&rank->requests, (struct list_key){caller->posted, MESSAGE_REQUESTS});
    struct mpi_operation *posted = entry && caller->posted ? entry->first : NULL;

    return posted && posted->transfer.kind == OPERATION_RECEIVE ? posted : NULL;
}

static void add_probe(struct matching *matching, struct rank *rank, struct calling_thread *caller,
                      struct trace_envelope envelope, unsigned flags, struct point point)
{
    struct mpi_operation *probe = new_operation(matching, rank, OPERATION_PROBE, envelope, flags);
    struct mpi_operation *receive = receive_posted_by(rank, caller);

    caller->has_received = true;
    complete(matching, caller, probe, point);
    if (receive && receive->pattern == envelope_of(probe).b) {
        rank->backlog++;
        if (receive->probe) /* an earlier one has waited for the message */
            operation_resolve(matching, probe);
        else
            receive->probe = probe;
        return;
    }
    probe->transfer.ordinal = rank->receives++;
    turn_take(matching, rank, probe);
    end_operation(matching, probe);
}

static void add_polls(struct matching *matching, struct rank *rank, struct calling_thread *caller,
                      uint64_t calls, struct point point)
{
    if (caller->name == TRACE_NO_NAME)
        return;
    polls_add(&caller->polls, caller->begin, point);
    if (matching->is_poll[caller->name]) /* change_call has counted the first */
        rank->polls += calls - 1;
}

HOT void add_record(struct matching *matching, struct rank *rank, struct calling_thread *caller,
                    const struct trace_event *event)
{
    struct point point = point_at((double)event->time, event->thread, ++caller->numbered);
    const struct trace_message *message =
        event->payload_size >= sizeof *message ? event->payload : NULL;
    struct trace_collective collective;
    struct trace_skipped skipped;
    struct trace_communicator communicator;
    struct trace_envelope envelope;
    uint32_t request;
    uint64_t calls;

    if (event->type == TRACE_MPI_SEND && message)
        start_message(matching, rank, OPERATION_SEND, message, event->flags, point);
    else if (event->type == TRACE_MPI_POST && message)
        post_receive(matching, rank, caller, message, event->flags, point);
    else if (event->type == TRACE_MPI_RECEIVE && message)
        end_receive(matching, rank, caller, message, event->flags, point);
    else if (event->type == TRACE_MPI_DONE && PAYLOAD(event, &request))
        end_request(matching, rank, caller, request, event->flags, point);
    else if (event->type == TRACE_MPI_COLLECTIVE && PAYLOAD(event, &collective))
        start_collective(matching, rank, &collective, event->flags, point);
    else if (event->type == TRACE_MPI_PROBE && PAYLOAD(event, &envelope))
        add_probe(matching, rank, caller, envelope, event->flags, point);
    else if (event->type == TRACE_CALLS && PAYLOAD(event, &calls))
        add_polls(matching, rank, caller, calls, point);
    else if (event->type == TRACE_MPI_SKIPPED && PAYLOAD(event, &skipped))
        skipped_add(rank, skipped, event->flags & SKIPPED_RECEIVES);
    else if (event->type == TRACE_MPI_COMMUNICATOR && PAYLOAD(event, &communicator))
        give_joined(matching, rank, communicator);
}

/* At the begin or the end of an MPI call. */
HOT void change_call(struct matching *matching, struct rank *rank, struct calling_thread *caller,
                     const struct trace_event *event)
{
    if (caller->call)
        call_end(matching, caller);
    if (caller->has_received) {
        caller->polls_since = event->time;
        caller->polls.runs.count = 0;
        caller->has_received = false;
    }
    if (RARELY(event->type == TRACE_END && event->flags & END_UNFINISHED))
        give_gap(matching, rank, GAP_SILENCE);
    caller->posted = 0;
    caller->begin = event->time;
    caller->name = event->type == TRACE_BEGIN ? event->name : TRACE_NO_NAME;
    caller->site = caller->name;
    if (event->type == TRACE_BEGIN && matching->is_poll[event->name])
        rank->polls++;
}

struct rank_batch {
    struct matching *matching;
    struct rank *rank;
    int64_t time; /* of the latest event */
};

HOT void visit(void *context, const struct trace_event *event)
{
    struct rank_batch *batch = context;
    struct rank *rank = batch->rank;
    struct calling_thread *caller = &rank->callers[event->thread - rank->first_thread];

    batch->time = event->time;
    if (event->type == TRACE_BEGIN || event->type == TRACE_END) {
        if (batch->matching->is_call[event->name])
            change_call(batch->matching, rank, caller, event);
    } else if (event->type == TRACE_PAUSED || event->type == TRACE_GAP) {
        if (event->type == TRACE_GAP || rank->may_pause)
            pause_begin(batch->matching, rank);
    } else if (event->type == TRACE_STALL) {
        caller->stall =
            (struct time_range){(double)(event->time - event->duration), (double)event->time};
    } else if (event->type == TRACE_CALLER) {
        if (batch->matching->trace->names.items[event->name].callee == caller->name)
            caller->site = event->name;
    } else {
        add_record(batch->matching, rank, caller, event);
    }
}

int rank_read(struct matching *matching, struct rank *rank, uint32_t events)
{
    struct rank_batch batch = {.matching = matching, .rank = rank, .time = rank->time};
    const struct lists *tables[] = {&rank->requests, &rank->queued_sends, &rank->queued_receives,
                                    &rank->endpoint->channels};

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        prefetched(tables[i]->entries,
                   MIN(tables[i]->capacity, PREFETCHED_ENTRIES) * sizeof(struct list));
    int result = trace_visit(rank->cursor, events, visit, &batch);

    rank->time_before = rank->time;
    rank->time = batch.time;
    return logged(result);
}

static uint64_t tallied_polls(const struct matching *matching, const struct rank *rank)
{
    const struct trace *trace = matching->trace;
    uint64_t calls = 0;

    for (uint32_t i = 0; i < trace->processes.items[rank->process].thread_count; i++)
        EACH (tally, &trace->threads.items[rank->first_thread + i].tallies)
            if (matching->is_poll[tally->name])
                calls += tally->calls;
    return calls;
}

void rank_end(struct matching *matching, struct rank *rank)
{
    assert(rank->cursor);
    trace_cursor_close(rank->cursor);
    rank->cursor = NULL;
    EACH_LIST (entry, &rank->requests)
        operation_give_up(matching, entry->first);
    if (rank->is_thinned && rank->polls < tallied_polls(matching, rank))
        give_gap(matching, rank, GAP_THINNING);
    if (!rank->unsettled_wildcards.count) /* else wildcards_settle still brings receives */
        rank->endpoint->receivers--;
    channels_tell_end(matching, rank->endpoint);
}
