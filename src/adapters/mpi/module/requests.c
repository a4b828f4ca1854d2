#include "adapters/mpi/module/requests.h"

#include "adapters/hash.h"
#include "adapters/mpi/module/job.h"

enum {
    PERSISTENT_COLLECTIVE /* a series for communicator_derive, beside the types of messages */
};

/* The status of a blocking receive, or NULL if MPI has not filled it in. The program's is then left
 * as it would have been without us. */
static MPI_Status *take_status(struct wrapped_call *call)
{
    MPI_Status *status = call->status;

    call->status = NULL;
    if (!status || status->MPI_SOURCE != NO_SOURCE)
        return status;
    status->MPI_SOURCE = call->saved_source;
    return NULL;
}

void finish_transfer(struct wrapped_call *call)
{
    const struct transfer_arguments *given = &call->transfer;
    struct traced_operation send = {0};
    struct traced_operation receive = message_operation(
        call, TRACE_MPI_POST, REQUEST_BLOCKING, given->comm, given->source, given->source_tag, 0);

    if (given->peer != MPI_PROC_NULL)
        send = message_operation(call, TRACE_MPI_SEND, REQUEST_BLOCKING, given->comm, given->peer,
                                 given->tag,
                                 call->retained ? call->sent : bytes_of(given->count, given->type));
    if (can_be_whole(call)) {
        record_whole(&send, NULL, call->begin);
        record_whole(&receive, take_status(call), call->begin);
        return;
    }
    record_start(&send, call->begin);
    record_start(&receive, call->begin);
    record_completion(&send, NULL, 0, call->end);
    record_completion(&receive, take_status(call), 0, call->end);
}

void finish_failed_transfer(struct wrapped_call *call)
{
    if (call->status->MPI_SOURCE >= 0)
        finish_transfer(call);
    else
        take_status(call);
}

void start_send_and_receive(struct wrapped_call *call, struct traced_operation send,
                            struct traced_operation receive, MPI_Request handle)
{
    record_start(&send, call->begin);
    record_start(&receive, call->begin);
    tables_lock();
    struct request_entry *request = request_add(OF_REQUEST, (uintptr_t)handle, call->end);
    if (request) {
        request->operation = receive;
        request->send_id = send.message.request;
        request->has_send = send.type != 0;
        request->active = true;
        request->lacks_status = true;
    }
    tables_unlock();
}

HOT struct traced_operation record_collective(const struct trace_collective *record, unsigned flags,
                                              uint64_t ticks)
{
    inline_emit(KIND_MPI, ticks, TRACE_MPI_COLLECTIVE, flags, record, sizeof *record);
    return (struct traced_operation){.type = TRACE_MPI_COLLECTIVE,
                                     .flags = flags | REQUEST_COLLECTIVE,
                                     .message.request = collective_request(*record)};
}

/* Replaces the entry of `handle` by a copy of `request`. */
static void store(const struct request_entry *request, MPI_Request handle, uint64_t ticks)
{
    tables_lock();
    struct request_entry *stored = request_add(OF_REQUEST, (uintptr_t)handle, ticks);
    if (stored) {
        *stored = *request;
        stored->handle = (uintptr_t)handle;
        stored->claimed = false;
        stored->replaced = false;
    }
    tables_unlock();
}

static __attribute__((noinline)) void prepare_collective(struct wrapped_call *call,
                                                         const struct communicator *known,
                                                         const struct trace_collective *record,
                                                         MPI_Request handle)
{
    struct request_entry request = {
        .operation.type = TRACE_MPI_COLLECTIVE, .persistent = true, .collective = *record};

    request.collective.communicator = communicator_derive(known, 0, PERSISTENT_COLLECTIVE);
    request.collective.sequence = 0;
    store(&request, handle, call->end);
}

void start_collective(struct wrapped_call *call, struct communicator *known,
                      enum trace_operation operation, enum trace_flow flow, int root, uint64_t sent,
                      uint64_t received, const MPI_Request *request, bool persistent)
{
    if (!known)
        return;
    struct trace_collective record = {.sequence = known->collectives++,
                                      .communicator = known->identity,
                                      .root = world_rank(known->peers, root),
                                      .operation = operation,
                                      .flow = flow,
                                      .sent = sent,
                                      .received = received};

    if (RARELY(persistent && request))
        prepare_collective(call, known, &record, *request);
    else if (!request && can_be_whole(call))
        record_collective(&record, REQUEST_BLOCKING | REQUEST_WHOLE, call->begin);
    else
        remember_or_complete(
            call, record_collective(&record, request ? 0 : REQUEST_BLOCKING, call->begin), request);
}

void prepare_persistent(struct wrapped_call *call, struct traced_operation operation,
                        MPI_Request handle)
{
    store(&(struct request_entry){.operation = operation, .persistent = true}, handle, call->end);
}

void prepare_partitioned(struct wrapped_call *call, struct traced_operation operation,
                         MPI_Comm comm, int partitions, MPI_Request handle)
{
    const struct communicator *known = communicator_of(call, comm);
    struct trace_envelope *envelope = &operation.message.envelope;

    if (!operation.type || !known)
        return;
    bool sends = operation.type == TRACE_MPI_SEND;
    uint64_t sender = sends ? job_rank : envelope->peer;
    uint64_t receiver = sends ? envelope->peer : job_rank;
    uint64_t key = ((sender + 1) << 32 ^ receiver) * HASH_MULTIPLIER + envelope->tag;
    envelope->communicator = communicator_derive(known, key, operation.type).id;
    store(&(struct request_entry){.operation = operation,
                                  .persistent = true,
                                  .partitions = partitions},
          handle, call->end);
}

/* Before the call, after which another thread may already have completed the request. */
void make_ready(struct wrapped_call *call, int64_t partitions, MPI_Request handle)
{
    tables_lock();
    struct request_entry *request = request_find(OF_REQUEST, (uintptr_t)handle);
    if (request && request->unready > 0) {
        request->unready -= partitions;
        if (request->unready <= 0)
            record_message(TRACE_MPI_SEND, 0, request->operation.message, call->begin);
    }
    tables_unlock();
}

static void start_again(struct request_entry *request, uint64_t ticks)
{
    if (RARELY(request->active)) /* it failed, or was complete at once */
        request_finish(request, NULL, REQUEST_ABANDONED, ticks);
    request->active = true;
    request->cancelled = false;
    request->unready = request->partitions;
    if (request->operation.type == TRACE_MPI_COLLECTIVE) {
        request->operation = record_collective(&request->collective, 0, ticks);
        request->collective.sequence++;
    } else if (request->partitions) {
        request->operation.message.request = new_request_id();
    } else {
        record_start(&request->operation, ticks);
    }
}

void start_prepared(struct wrapped_call *call)
{
    for (int i = 0; i < call->count; i++) {
        struct request_entry *request = call->claimed[i];
        if (!request || !request->persistent)
            continue;
        start_again(request, call->begin);
        /* Open MPI makes a new request while a buffered send still needs the old. */
        if (RARELY(claimed_handle(call, i) != request->handle))
            move_request(call, i, ((const MPI_Request *)call->handles)[i]);
    }
}

void move_request(struct wrapped_call *call, int index, MPI_Request handle)
{
    struct request_entry *request = index < call->count ? call->claimed[index] : NULL;

    if (!request)
        return;
    store(request, handle, call->end);
    request->active = false;
    request->persistent = false;
}

void record_probe(struct wrapped_call *call, MPI_Comm comm, const MPI_Status *status,
                  const MPI_Message *message)
{
    struct traced_operation receive =
        message_operation(call, TRACE_MPI_POST, 0, comm, status->MPI_SOURCE, status->MPI_TAG, 0);

    if (!receive.type)
        return;
    if (message) {
        record_start(&receive, call->begin);
        remember_operation(OF_MESSAGE, (uintptr_t)*message, receive, call->begin);
    }
    tare_emit(KIND_MPI, call->end, TRACE_MPI_PROBE, 0, &receive.message.envelope,
              sizeof receive.message.envelope);
}

/* Before the call, after which another thread may already have completed the request. */
void note_cancel(const MPI_Request *handle)
{
    tables_lock();
    struct request_entry *request = handle ? request_find(OF_REQUEST, (uintptr_t)*handle) : NULL;
    if (request)
        request->cancelled = true;
    tables_unlock();
}

static bool was_cancelled(const MPI_Status *status)
{
    int cancelled = false;

    mpi.Test_cancelled(status, &cancelled);
    return cancelled;
}

/* Before a request is freed, since nothing will tell afterwards. */
void ask_if_cancelled(struct wrapped_call *call)
{
    struct request_entry *request = call->count ? call->claimed[0] : NULL;
    int complete = false;

    if (!request || !request->active || !request->cancelled)
        return;
    mpi.Request_get_status(*(const MPI_Request *)call->handles, &complete, call->own_statuses);
    request->cancelled = complete && was_cancelled(call->own_statuses);
}

void complete_requests(struct wrapped_call *call, int count, const int *indexes,
                       const MPI_Status *statuses)
{
    for (int i = 0; i < count && i < call->count; i++) {
        int index = indexes ? indexes[i] : i;
        struct request_entry *request =
            index >= 0 && index < call->count ? call->claimed[index] : NULL;
        if (!request || !request->active ||
            RARELY(call->some_pending && statuses[i].MPI_ERROR == MPI_ERR_PENDING))
            continue;
        bool cancelled = RARELY(request->cancelled) && was_cancelled(&statuses[i]);
        request_finish(request, &statuses[i], cancelled ? REQUEST_CANCELLED : 0, call->end);
    }
}
