/* Ids for communicators, on which their members agree without a message: a hash of the parent, of
 * the members, and of how many such have been made before. */
#pragma once

#include "adapters/mpi/call.h"

struct communicator {
    struct trace_communicator place;
    const int *world_ranks; /* of its peers; they outlive it, for requests that do too */
    bool is_inter;
    uint32_t collectives;
};

#pragma GCC visibility push(hidden)

extern struct communicator *world;

/* `job` differs between jobs. Before this, no communicator is known. */
void communicators_start(uint64_t job);

/* `like` has the same members, and can be asked for them. */
void communicator_add(MPI_Comm made, MPI_Comm like, MPI_Comm parent);
void communicator_remove(const MPI_Comm *comm);
struct communicator *communicator_find(MPI_Comm comm);

#pragma GCC visibility pop

/* NULL if its messages are not recorded. */
HOT struct communicator *communicator_of(MPI_Comm comm)
{
    return comm == MPI_COMM_WORLD ? world : communicator_find(comm);
}
