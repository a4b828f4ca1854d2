/* Turns one rank's records into operations. */
#include <sys/param.h>

#include "analysis/edges/matching.h"
#include "format/reader/inline.h"

/* Keeps the requests of collectives apart from those of messages. */
enum request_space {
    MESSAGES,
    COLLECTIVES
};

uint64_t salt_of(const struct trace_process *process)
{
    return trace_property(process, TRACE_MPI_JOB) ? process->job * UINT64_C(0xd6e8feb86659fd93) : 0;
}

static void give_joined(const struct matching *matching, const struct rank *rank,
                        struct trace_communicator communicator)
{
    communicator.id += rank->salt;
    if (matching->consumer->joined)
        matching->consumer->joined(matching->consumer->context, rank->process, communicator);
}

HOT struct operation *new_operation(struct matching *matching, struct rank *rank,
                                    enum operation_kind kind, struct trace_envelope envelope,
                                    unsigned flags)
{
    static const struct operation none;
    struct operation *operation = pool_take(pool_for(matching, kind), sizeof *operation);

    *operation = none;
    operation->rank = rank;
    operation->transfer = (struct transfer){.communicator = envelope.communicator + rank->salt,
                                            .rank = rank->address->rank,
                                            .peer = envelope.peer,
                                            .tag = envelope.tag,
                                            .kind = kind,
                                            .flags = flags};
    return operation;
}

HOT void end_operation(struct matching *matching, struct operation *operation)
{
    operation->has_ended = true;
    operation->rank->backlog++;
    if (operation->transfer.kind == OPERATION_COLLECTIVE)
        collective_join(matching, operation);
    else if (!operation->goes_ahead)
        turn_end(matching, operation);
    else if (operation->is_paired)
        channel_finish(matching, operation);
}

/* Its completion is not in the trace. A receive may then have been counted among the skipped ones,
 * or have got no message that is known. */
void operation_give_up(struct matching *matching, struct operation *operation)
{
    if (operation->transfer.kind == OPERATION_RECEIVE && !operation->goes_ahead)
        operation->is_cancelled = operation->transfer.ordinal < operation->rank->paused_at ||
                                  operation->rank->may_cancel || has_wildcard(operation->pattern);
    /* If it has got a message after all, those behind it are paired wrongly. */
    if (operation->is_cancelled && (operation->next || operation->blocked))
        give_gap(matching, operation->rank, GAP_SILENCE);
    end_operation(matching, operation);
}

HOT void open_request(struct matching *matching, struct operation *operation,
                      enum request_space space, uint32_t request)
{
    struct list *entry = list_add(&operation->rank->requests, (struct list_key){request, space});
    struct operation *earlier = entry->first;

    entry->first = operation;
    if (RARELY(earlier))
        operation_give_up(matching, earlier);
}

HOT struct operation *close_request(struct rank *rank, enum request_space space, uint32_t request)
{
    struct list *entry = list_find(&rank->requests, (struct list_key){request, space});
    struct operation *operation = entry ? entry->first : NULL;

    if (entry)
        list_remove(&rank->requests, entry);
    return operation;
}

HOT void start_message(struct matching *matching, struct rank *rank, enum operation_kind kind,
                       const struct trace_message *message, unsigned flags, struct point point)
{
    struct operation *operation = new_operation(matching, rank, kind, message->envelope, flags);

    operation->start = point;
    operation->transfer.bytes = message->bytes;
    operation->transfer.ordinal = kind == OPERATION_SEND ? rank->sends++ : rank->receives++;
    if (kind == OPERATION_SEND && RARELY(rank->skipped[0].count))
        operation->skipped = skipped_take(operation);
    turn_take(matching, rank, operation);
    open_request(matching, operation, MESSAGES, message->request);
}

HOT void post_receive(struct matching *matching, struct rank *rank, struct caller *caller,
                      const struct trace_message *message, unsigned flags, struct point point)
{
    start_message(matching, rank, OPERATION_RECEIVE, message, flags, point);
    caller->posted = message->request;
}

static void start_collective(struct matching *matching, struct rank *rank,
                             const struct trace_collective *call, unsigned flags,
                             struct point point)
{
    struct operation *operation =
        new_operation(matching, rank, OPERATION_COLLECTIVE,
                      (struct trace_envelope){call->communicator.id, call->root, 0}, flags);

    operation->start = point;
    operation->member = pool_take(&matching->members, roundup(sizeof *call, 8));
    *operation->member = *call;
    give_joined(matching, rank, call->communicator);
    open_request(matching, operation, COLLECTIVES, collective_request(*call));
}

HOT void complete(struct matching *matching, struct caller *caller, struct operation *operation,
                  struct point point)
{
    operation->end = point;
    if (!matching->consumer->edge)
        return;
    call_add(matching, caller, operation);
    if (MOSTLY(caller->name != TRACE_NO_NAME))
        return;
    if (operation->rank->is_thinned)
        give_gap(matching, operation->rank, GAP_THINNING);
    call_end(matching, caller);
}

/* A request that has started after them is not what they were about. */
HOT bool ends_polls(const struct caller *caller, const struct operation *ended)
{
    const struct polls *polls = &caller->polls;

    return !polls->runs.count || ended->transfer.flags & REQUEST_BLOCKING ||
           ended->start.time < (double)polls->runs.items[polls->runs.count - 1].end;
}

HOT void end_receive(struct matching *matching, struct rank *rank, struct caller *caller,
                     const struct trace_message *message, unsigned flags, struct point point)
{
    struct operation *receive = close_request(rank, MESSAGES, message->request);

    if (RARELY(!receive || receive->transfer.kind != OPERATION_RECEIVE)) {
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
    if (RARELY(rank->skipped[1].count) && !receive->goes_ahead)
        receive->skipped = skipped_take(receive);
    caller->has_received |= ends_polls(caller, receive);
    if (!(flags & REQUEST_ABANDONED))
        complete(matching, caller, receive, point);
    end_operation(matching, receive);
    if (RARELY(rank->next_check && rank->receives >= rank->next_check))
        pauses_check(matching, rank);
}

HOT void end_request(struct matching *matching, struct rank *rank, struct caller *caller,
                     uint32_t request, unsigned flags, struct point point)
{
    struct operation *operation =
        close_request(rank, flags & REQUEST_COLLECTIVE ? COLLECTIVES : MESSAGES, request);
    bool is_void =
        flags & REQUEST_CANCELLED || (operation && operation->transfer.kind == OPERATION_RECEIVE);

    if ((flags & (REQUEST_BLOCKING | REQUEST_COLLECTIVE)) != REQUEST_BLOCKING)
        caller->has_received |= !operation || ends_polls(caller, operation);
    if (!operation)
        return;
    operation->is_cancelled = is_void && !operation->goes_ahead;
    if (!is_void && !(flags & REQUEST_ABANDONED))
        complete(matching, caller, operation, point);
    end_operation(matching, operation);
}

/* A matched probe has posted the receive of its message in the same call. */
static struct operation *receive_posted_by(const struct rank *rank, const struct caller *caller)
{
    const struct list *entry =
        list_find(&rank->requests, (struct list_key){caller->posted, MESSAGES});
    struct operation *posted = entry && caller->posted ? entry->first : NULL;

    return posted && posted->transfer.kind == OPERATION_RECEIVE ? posted : NULL;
}

static void add_probe(struct matching *matching, struct rank *rank, struct caller *caller,
                      struct trace_envelope envelope, unsigned flags, struct point point)
{
    struct operation *probe = new_operation(matching, rank, OPERATION_PROBE, envelope, flags),
                     *receive = receive_posted_by(rank, caller);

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

static void add_polls(struct matching *matching, struct rank *rank, struct caller *caller,
                      uint64_t calls, struct point point)
{
    if (caller->name == TRACE_NO_NAME)
        return;
    polls_add(&caller->polls, caller->begin, point);
    rank->polls += matching->is_poll[caller->name] ? calls - 1 : 0;
}

HOT void add_record(struct matching *matching, struct rank *rank, struct caller *caller,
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

HOT void change_call(struct matching *matching, struct rank *rank, struct caller *caller,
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
    caller->site = caller->name = event->type == TRACE_BEGIN ? event->name : TRACE_NO_NAME;
    rank->polls += event->type == TRACE_BEGIN && matching->is_poll[event->name];
}

struct reading {
    struct matching *matching;
    struct rank *rank;
    int64_t time;
};

HOT void visit(void *context, const struct trace_event *event)
{
    struct reading *reading = context;
    struct rank *rank = reading->rank;
    struct caller *caller = &rank->callers[event->thread - rank->first_thread];

    reading->time = event->time;
    if (event->type == TRACE_BEGIN || event->type == TRACE_END) {
        if (reading->matching->is_call[event->name])
            change_call(reading->matching, rank, caller, event);
    } else if (event->type == TRACE_PAUSED || event->type == TRACE_GAP) {
        if (event->type == TRACE_GAP || rank->may_pause)
            pause_begin(reading->matching, rank);
    } else if (event->type == TRACE_STALL) {
        caller->stall =
            (struct time_range){(double)(event->time - event->duration), (double)event->time};
    } else if (event->type == TRACE_CALLER) {
        if (reading->matching->trace->names.items[event->name].callee == caller->name)
            caller->site = event->name;
    } else {
        add_record(reading->matching, rank, caller, event);
    }
}

int rank_read(struct matching *matching, struct rank *rank, uint32_t events)
{
    struct reading reading = {matching, rank, rank->time};
    const struct lists *tables[] = {&rank->requests, &rank->held_sends, &rank->held_receives,
                                    &rank->address->channels};

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        prefetched(tables[i]->entries, MIN(tables[i]->capacity, 32) * sizeof(struct list));
    int result = trace_visit(rank->cursor, events, visit, &reading);

    rank->time_before = rank->time;
    rank->time = reading.time;
    return logged(result);
}

static uint64_t tallied_polls(const struct matching *matching, const struct rank *rank)
{
    const struct trace *trace = matching->trace;
    uint64_t calls = 0;

    for (uint32_t i = 0; i < trace->processes.items[rank->process].thread_count; i++)
        EACH (tally, &trace->threads.items[rank->first_thread + i].tallies)
            calls += matching->is_poll[tally->name] ? tally->calls : 0;
    return calls;
}

void rank_end(struct matching *matching, struct rank *rank)
{
    trace_cursor_close(rank->cursor);
    rank->cursor = NULL;
    EACH_LIST (entry, &rank->requests)
        operation_give_up(matching, entry->first);
    if (rank->is_thinned && rank->polls < tallied_polls(matching, rank))
        give_gap(matching, rank, GAP_THINNING);
    rank->address->receivers -= !rank->untold_wildcards.count;
    channels_tell_end(matching, rank->address);
}
