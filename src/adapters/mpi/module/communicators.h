/* Ids for communicators, on which their members agree without a message: a hash of where each comes
 * from, of its members, and of how many such have been made before. */
#pragma once

#include "adapters/mpi/module/call.h"

/* Equal groups are one. They are never freed, since requests outlive their communicators. */
struct group {
    uint64_t hash;
    int size;
    int world_ranks[];
};

struct communicator {
    struct trace_communicator place;
    const struct group *peers;
    uint64_t members; /* their hash */
    bool is_inter;
    uint32_t collectives;
    unsigned users; /* the table of handles, and each call that holds it */
};

#pragma GCC visibility push(hidden)

extern struct communicator *world;

/* `parent` may be NULL. `tag` tells apart those that threads may make at the same time. */
struct communicator *communicator_add(MPI_Comm made, const struct communicator *parent,
                                      uint64_t tag);

/* Asks nothing about `made`, which need not be ready. */
void communicator_add_copy(MPI_Comm made, const struct communicator *parent);

/* For operations that MPI pairs by the order in which they were prepared, and not started: a
 * communicator of their own for the next with this `key`. `side` has its own count. */
struct trace_communicator communicator_derive(const struct communicator *parent, uint64_t key,
                                              unsigned side);

/* Before and after the call that frees it, whose callbacks may still use it. */
void communicator_note_free(struct call *call, const MPI_Comm *comm);
void communicator_remove(const struct call *call);

bool communicator_is_known(MPI_Comm comm);

/* NULL if it is not known. Else it lasts until it is released, though its handle may be freed. */
struct communicator *communicator_hold(MPI_Comm comm);
void communicator_release(struct communicator *communicator);

/* Adds it if need be. */
struct communicator *communicator_find(MPI_Comm comm);

#pragma GCC visibility pop

/* NULL if its messages are not recorded. */
HOT struct communicator *communicator_of(const struct call *call, MPI_Comm comm)
{
    if (comm == MPI_COMM_WORLD && world)
        return world;
    return call->held ? call->held : communicator_find(comm);
}

/* TRACE_MPI_ANY for a wildcard, or for any other number that is no rank. */
HOT int world_rank(const struct group *group, int rank)
{
    return rank >= 0 && rank < group->size ? group->world_ranks[rank] : TRACE_MPI_ANY;
}
