/* Writes what format/mpi.h describes. Inline, so that each wrapper keeps only its own case. */
#pragma once

#include "adapters/mpi/communicators.h"

#pragma GCC visibility push(hidden)

extern uint32_t latest_request_id;

/* Messages that pass while recording is off are counted, or later ones would be paired wrongly. */
extern _Atomic bool any_skipped;
__attribute__((cold)) void account_for_skipped(unsigned type, struct trace_envelope envelope,
                                               bool one_more, uint64_t ticks);

#pragma GCC visibility pop

/* Of a send or a receive. */
HOT struct operation message_operation(unsigned type, unsigned flags, MPI_Comm comm, int peer,
                                       int tag, uint64_t bytes)
{
    const struct communicator *known = communicator_of(comm);

    if (RARELY(!known || peer == MPI_PROC_NULL))
        return (struct operation){0};
    struct trace_envelope envelope = {
        known->place.id, peer == MPI_ANY_SOURCE ? TRACE_MPI_ANY : known->world_ranks[peer],
        tag == MPI_ANY_TAG ? TRACE_MPI_ANY : tag};
    return (struct operation){.type = type,
                              .flags = flags,
                              .message = {0, envelope, bytes},
                              .world_ranks = known->world_ranks};
}

HOT void record_message(unsigned type, unsigned flags, struct trace_message message, uint64_t ticks)
{
    bool counted = type != TRACE_MPI_POST;

    if (counted && RARELY(any_skipped))
        account_for_skipped(type, message.envelope, false, ticks);
    if (RARELY(!tare_emit(KIND_MPI, ticks, type, flags, &message, sizeof message)) && counted)
        account_for_skipped(type, message.envelope, true, ticks);
}

HOT void record_start(struct operation *operation, uint64_t ticks)
{
    operation->active = true;
    operation->message.request = threads_share_mpi
                                     ? __atomic_add_fetch(&latest_request_id, 1, __ATOMIC_RELAXED)
                                     : ++latest_request_id;
    if (operation->type)
        record_message(operation->type, operation->flags, operation->message, ticks);
}

HOT uint64_t bytes_received(const MPI_Status *status)
{
    MPI_Count many = 0;
    int count = 0;

    PMPI_Get_count(status, MPI_BYTE, &count);
    return count != MPI_UNDEFINED ? count : (PMPI_Get_elements_x(status, MPI_BYTE, &many), many);
}

/* `status` is NULL for a blocking send or collective. */
HOT void record_completion(const struct operation *operation, const MPI_Status *status,
                           uint64_t ticks)
{
    uint32_t request = operation->message.request;
    unsigned flags = operation->flags & (REQUEST_BLOCKING | REQUEST_ABANDONED | REQUEST_COLLECTIVE);
    int cancelled = false;

    if (!operation->type || !operation->active)
        return;
    if (status && !flags)
        PMPI_Test_cancelled(status, &cancelled);
    if (operation->type != TRACE_MPI_POST || cancelled || !status || status->MPI_SOURCE < 0) {
        tare_emit(KIND_MPI, ticks, TRACE_MPI_DONE, flags | (cancelled ? REQUEST_CANCELLED : 0),
                  &request, sizeof request);
        return;
    }
    struct trace_message message = {request,
                                    {operation->message.envelope.communicator,
                                     operation->world_ranks[status->MPI_SOURCE], status->MPI_TAG},
                                    bytes_received(status)};
    record_message(TRACE_MPI_RECEIVE, flags, message, ticks);
}
