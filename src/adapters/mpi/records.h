/* Writes what format/mpi.h describes. */
#pragma once

#include "adapters/mpi/communicators.h"

#pragma GCC visibility push(hidden)

uint32_t new_request_id(void);
void record_start(struct operation *operation, uint64_t ticks);

/* `status` is NULL for a blocking send or collective. */
void record_completion(const struct operation *operation, const MPI_Status *status, uint64_t ticks);

#pragma GCC visibility pop

/* Of a send or a receive. */
HOT struct operation message_operation(unsigned type, unsigned flags, MPI_Comm comm, int peer,
                                       int tag, uint64_t bytes)
{
    const struct communicator *known = communicator_of(comm);

    if (!known || peer == MPI_PROC_NULL)
        return (struct operation){0};
    return (struct operation){
        .type = type,
        .flags = flags,
        .world_ranks = known->world_ranks,
        .message = {{known->place.id,
                     peer == MPI_ANY_SOURCE ? TRACE_MPI_ANY : known->world_ranks[peer],
                     tag == MPI_ANY_TAG ? TRACE_MPI_ANY : tag},
                    0,
                    bytes}};
}
