/* Writes what format/mpi.h describes. */
#pragma once

#include "adapters/mpi/communicators.h"

#pragma GCC visibility push(hidden)

void record_start(struct operation *operation, uint64_t ticks);

/* `status` is NULL for a blocking send or collective. */
void record_completion(const struct operation *operation, const MPI_Status *status, uint64_t ticks);

#pragma GCC visibility pop

/* Of a send or a receive. It is filled in place: copying a struct that was just written field by
 * field would stall the processor. */
HOT struct operation *message_operation(struct operation *operation, unsigned type, unsigned flags,
                                        MPI_Comm comm, int peer, int tag, uint64_t bytes)
{
    const struct communicator *known = communicator_of(comm);

    *operation = (struct operation){0};
    if (!known || peer == MPI_PROC_NULL)
        return operation;
    operation->type = type;
    operation->flags = flags;
    operation->world_ranks = known->world_ranks;
    operation->message.envelope.communicator = known->place.id;
    operation->message.envelope.peer =
        peer == MPI_ANY_SOURCE ? TRACE_MPI_ANY : known->world_ranks[peer];
    operation->message.envelope.tag = tag == MPI_ANY_TAG ? TRACE_MPI_ANY : tag;
    operation->message.bytes = bytes;
    return operation;
}
