/* Writes what format/mpi.h describes. Inline, so that each caller keeps only its own case. */
#pragma once

#include "adapters/mpi/module/communicators.h"

/* A send, a receive or a collective. */
struct operation {
    uint8_t type; /* of the record that starts it; 0 if it leaves none */
    uint8_t flags;
    _Alignas(4) struct trace_message message; /* so that no store to it straddles two lines */
    const struct group *peers;
};

#pragma GCC visibility push(hidden)

extern uint32_t latest_request_id;

/* Messages that pass while recording is off are counted, or later ones would be paired wrongly. */
extern _Atomic bool any_skipped;
__attribute__((cold)) void account_for_skipped(unsigned type, struct trace_envelope envelope,
                                               bool one_more, uint64_t ticks);

#pragma GCC visibility pop

/* Of a send or a receive. */
HOT struct operation message_operation(const struct call *call, unsigned type, unsigned flags,
                                       MPI_Comm comm, int peer, int tag, uint64_t bytes)
{
    const struct communicator *known = peer == MPI_PROC_NULL ? NULL : communicator_of(call, comm);

    if (RARELY(!known))
        return (struct operation){0};
    struct trace_envelope envelope = {known->place.id, world_rank(known->peers, peer),
                                      tag == MPI_ANY_TAG ? TRACE_MPI_ANY : tag};
    return (struct operation){type, flags, {0, envelope, bytes}, known->peers};
}

HOT void record_message(unsigned type, unsigned flags, struct trace_message message, uint64_t ticks)
{
    bool counted = type != TRACE_MPI_POST;

    if (counted && RARELY(any_skipped))
        account_for_skipped(type, message.envelope, false, ticks);
    if (RARELY(!inline_emit(KIND_MPI, ticks, type, flags, &message, sizeof message)) && counted)
        account_for_skipped(type, message.envelope, true, ticks);
}

HOT uint32_t new_request_id(void)
{
    return threads_share_mpi ? __atomic_add_fetch(&latest_request_id, 1, __ATOMIC_RELAXED)
                             : ++latest_request_id;
}

HOT void record_start(struct operation *operation, uint64_t ticks)
{
    operation->message.request = new_request_id();
    if (operation->type)
        record_message(operation->type, operation->flags, operation->message, ticks);
}

HOT void record_done(uint32_t request, unsigned flags, uint64_t ticks)
{
    inline_emit(KIND_MPI, ticks, TRACE_MPI_DONE, flags, &request, sizeof request);
}

HOT uint64_t bytes(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;

    if (count <= 0 || !type || type == MPI_DATATYPE_NULL)
        return 0;
    return mpi.Type_size_x(type, &size) == MPI_SUCCESS ? (uint64_t)count * size : 0;
}

HOT uint64_t bytes_received(const MPI_Status *status)
{
    MPI_Count many = 0;
    int count = 0;

    mpi.Get_count(status, MPI_BYTE, &count);
    return count != MPI_UNDEFINED ? count : (mpi.Get_elements_x(status, MPI_BYTE, &many), many);
}

/* Without a `status`, a receive keeps the envelope and the size with which it was posted. */
HOT struct trace_message message_received(const struct operation *operation,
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

HOT void record_completion(const struct operation *operation, const MPI_Status *status,
                           unsigned more_flags, uint64_t ticks)
{
    unsigned flags = (operation->flags & (REQUEST_BLOCKING | REQUEST_COLLECTIVE)) | more_flags;

    if (!operation->type)
        return;
    if (operation->type != TRACE_MPI_POST || flags & REQUEST_CANCELLED)
        return record_done(operation->message.request, flags, ticks);
    record_message(TRACE_MPI_RECEIVE, flags, message_received(operation, status), ticks);
}

/* One record serves only where the end of the call will be in the trace, or nothing will. */
HOT bool can_be_whole(const struct call *call)
{
    return inline_is_innermost(call->region) || !tare_this_thread->writes_events;
}

HOT void record_whole(struct operation *operation, const MPI_Status *status, uint64_t ticks)
{
    if (!operation->type)
        return;
    operation->message.request = new_request_id();
    record_message(operation->type == TRACE_MPI_POST ? TRACE_MPI_RECEIVE : TRACE_MPI_SEND,
                   operation->flags | REQUEST_WHOLE, message_received(operation, status), ticks);
}
