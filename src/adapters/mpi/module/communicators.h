/* Knows each communicator by its handle, and gives it an id on which its members agree without a
 * message: a hash of where it comes from, of its members, and of how many such have been made
 * before.
 *
 * Ownership: a communicator lasts until its handle is freed and all who have retained it have
 * released it.
 * Threads: any thread that may call MPI; the functions take tables_lock themselves. */
#pragma once

#include "adapters/mpi/module/call.h"

/* Equal groups are kept once. They are never freed, since requests outlive their communicators. */
struct rank_group {
    uint64_t hash;
    int size;
    int world_ranks[];
};

struct communicator {
    struct trace_communicator identity;
    const struct rank_group *peers; /* of an intercommunicator, the remote group */
    uint64_t members_hash;
    bool is_inter;
    uint32_t collectives; /* that have started on it */
    unsigned users;       /* the table of handles, and each call that has retained it */
};

#pragma GCC visibility push(hidden)

extern struct communicator *world;

/* `parent` may be NULL. `tag` tells apart those that threads may make at the same time. */
struct communicator *communicator_add(MPI_Comm new_comm, const struct communicator *parent,
                                      uint64_t tag);

/* Asks nothing about `made`, which need not be ready. */
void communicator_add_copy(MPI_Comm new_comm, const struct communicator *parent);

/* MPI pairs some operations by the order in which they were prepared, and not started. Each such
 * operation gets a communicator of its own in the trace: the next one with this `key`. Each
 * `series` is counted separately, so that the n-th send gets the same as the n-th receive. */
struct trace_communicator communicator_derive(const struct communicator *parent, uint64_t key,
                                              unsigned series);

/* Before and after the call that frees it, whose callbacks may still use it. */
void communicator_note_free(struct wrapped_call *call, const MPI_Comm *comm);
void communicator_remove(const struct wrapped_call *call);

bool communicator_is_known(MPI_Comm comm);

/* NULL if it is not known. Else it lasts until it is released, though its handle may be freed. */
struct communicator *communicator_retain(MPI_Comm comm);
void communicator_release(struct communicator *communicator);

/* Adds it if need be. */
struct communicator *communicator_find(MPI_Comm comm);

#pragma GCC visibility pop

/* NULL if its messages are not recorded. */
HOT struct communicator *communicator_of(const struct wrapped_call *call, MPI_Comm comm)
{
    if (comm == MPI_COMM_WORLD && world)
        return world;
    return call->retained ? call->retained : communicator_find(comm);
}

/* TRACE_MPI_ANY for a wildcard, or for any other number that is no rank. */
HOT int world_rank(const struct rank_group *group, int rank)
{
    return rank >= 0 && rank < group->size ? group->world_ranks[rank] : TRACE_MPI_ANY;
}
