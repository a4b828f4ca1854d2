/* Writes the records of messages that format/mpi.h describes. It is inline, so that each wrapper
 * keeps only the code for its own case.
 *
 * Ownership: an operation is a plain value. The counts of skipped messages are in maps of its own.
 * Threads: each thread writes to its own trace. A mutex guards the counts. */
#pragma once

#include "adapters/mpi/module/communicators.h"

/* A send, a receive or a collective. */
struct traced_operation {
    uint8_t type; /* of the record that starts it; 0 if it leaves none */
    uint8_t flags;
    _Alignas(4) struct trace_message message; /* so that no store to it straddles two lines */
    const struct rank_group *peers;
};

#pragma GCC visibility push(hidden)

extern uint32_t latest_request_id;

/* A message that passes while recording is off is counted, or later ones would be paired wrongly.
 * The count is recorded before the next message with its envelope. `type` is TRACE_MPI_SEND or
 * TRACE_MPI_RECEIVE. */
extern _Atomic bool any_skipped;
__attribute__((cold)) void count_skipped(unsigned type, struct trace_envelope envelope);
__attribute__((cold)) void record_skipped(unsigned type, struct trace_envelope envelope,
                                          uint64_t ticks);

#pragma GCC visibility pop

/* Of a send or a receive. */
HOT struct traced_operation message_operation(const struct wrapped_call *call, unsigned type,
                                              unsigned flags, MPI_Comm comm, int peer, int tag,
                                              uint64_t bytes)
{
    const struct communicator *known = peer == MPI_PROC_NULL ? NULL : communicator_of(call, comm);

    if (RARELY(!known))
        return (struct traced_operation){0};
    struct trace_envelope envelope = {.communicator = known->identity.id,
                                      .peer = world_rank(known->peers, peer),
                                      .tag = tag == MPI_ANY_TAG ? TRACE_MPI_ANY : tag};
    /* With every member named, the compiler needs no zeroed copy on the program's stack. */
    return (struct traced_operation){
        .type = type,
        .flags = flags,
        .message = {.request = 0, .envelope = envelope, .bytes = bytes},
        .peers = known->peers};
}

HOT void record_message(unsigned type, unsigned flags, struct trace_message message, uint64_t ticks)
{
    bool counted = type != TRACE_MPI_POST;

    if (counted && RARELY(any_skipped))
        record_skipped(type, message.envelope, ticks);
    if (RARELY(!inline_emit(KIND_MPI, ticks, type, flags, &message, sizeof message)) && counted)
        count_skipped(type, message.envelope);
}

HOT uint32_t new_request_id(void)
{
    if (threads_share_mpi)
        return __atomic_add_fetch(&latest_request_id, 1, __ATOMIC_RELAXED);
    return ++latest_request_id;
}

HOT void record_start(struct traced_operation *operation, uint64_t ticks)
{
    operation->message.request = new_request_id();
    if (operation->type)
        record_message(operation->type, operation->flags, operation->message, ticks);
}

HOT void record_done(uint32_t request, unsigned flags, uint64_t ticks)
{
    inline_emit(KIND_MPI, ticks, TRACE_MPI_DONE, flags, &request, sizeof request);
}

HOT uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;

    if (count <= 0 || !type || type == MPI_DATATYPE_NULL)
        return 0;
    if (mpi.Type_size_x(type, &size) != MPI_SUCCESS)
        return 0;
    return (uint64_t)count * size;
}

HOT uint64_t bytes_received(const MPI_Status *status)
{
    MPI_Count many = 0;
    int count = 0;

    mpi.Get_count(status, MPI_BYTE, &count);
    if (count == MPI_UNDEFINED) { /* more than an int holds */
        mpi.Get_elements_x(status, MPI_BYTE, &many);
        return many;
    }
    return count;
}

/* Without a `status`, a receive keeps the envelope and the size with which it was posted. */
HOT struct trace_message message_received(const struct traced_operation *operation,
                                          const MPI_Status *status)
{
    struct trace_message message = operation->message;

    if (status && status->MPI_SOURCE >= 0) {
        if (message.envelope.peer == TRACE_MPI_ANY)
            message.envelope.peer = world_rank(operation->peers, status->MPI_SOURCE);
        if (message.envelope.tag == TRACE_MPI_ANY)
            message.envelope.tag = status->MPI_TAG;
        message.bytes = bytes_received(status);
    }
    return message;
}

HOT void record_completion(const struct traced_operation *operation, const MPI_Status *status,
                           unsigned more_flags, uint64_t ticks)
{
    unsigned flags = (operation->flags & (REQUEST_BLOCKING | REQUEST_COLLECTIVE)) | more_flags;

    if (!operation->type)
        return;
    if (operation->type != TRACE_MPI_POST || flags & REQUEST_CANCELLED)
        record_done(operation->message.request, flags, ticks);
    else
        record_message(TRACE_MPI_RECEIVE, flags, message_received(operation, status), ticks);
}

/* Whether one record with REQUEST_WHOLE can stand for a blocking operation's start and completion.
 * It can if the end of the call will be in the trace, or if nothing will. */
HOT bool can_be_whole(const struct wrapped_call *call)
{
    return inline_is_innermost(call->region) || !tare_this_thread->writes_events;
}

HOT void record_whole(struct traced_operation *operation, const MPI_Status *status, uint64_t ticks)
{
    if (!operation->type)
        return;
    operation->message.request = new_request_id();
    record_message(operation->type == TRACE_MPI_POST ? TRACE_MPI_RECEIVE : TRACE_MPI_SEND,
                   operation->flags | REQUEST_WHOLE, message_received(operation, status), ticks);
}
