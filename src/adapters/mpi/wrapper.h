/* The shape of a wrapper, and the words that calls.table uses. */
#pragma once

#include "adapters/mpi/clocks.h"
#include "adapters/mpi/requests.h"

/* Fortran bindings call PMPI_ directly, so each wrapper has that name too. What MPI calls from
 * inside a call goes straight through. */
#define WRAPPER(name, parameters, arguments, before, after)                                        \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        static struct entry entry = {.symbol = "PMPI_" #name};                                     \
        __typeof__(MPI_##name) *real = entry_function(&entry);                                     \
        struct call call;                                                                          \
        if (!real)                                                                                 \
            return MPI_ERR_OTHER;                                                                  \
        if (!call_enter(&call, &entry))                                                            \
            return real arguments;                                                                 \
        before;                                                                                    \
        int result = real arguments;                                                               \
        call.end = tare_now();                                                                     \
        if (result == MPI_SUCCESS)                                                                 \
            after;                                                                                 \
        call_leave(&call);                                                                         \
        return result;                                                                             \
    }                                                                                              \
    extern __typeof__(MPI_##name) PMPI_##name __attribute__((alias("MPI_" #name)));

static MPI_Request *const request = NULL;

enum {
    NO_ROOT = -1
};

static inline uint64_t bytes(int count, MPI_Datatype type)
{
    MPI_Count size = 0;

    return count > 0 && PMPI_Type_size_x(type, &size) == MPI_SUCCESS ? (uint64_t)count * size : 0;
}

static inline uint64_t all_bytes(int size, const int *counts, const MPI_Datatype *types,
                                 bool own_types)
{
    uint64_t sum = 0;

    for (int i = 0; i < size; i++)
        sum += bytes(counts[i], types[own_types ? i : 0]);
    return sum;
}

#define KEEP_STATUS (status = status == MPI_STATUS_IGNORE ? call.own_statuses : status)
#define GIVEN(amount) (data == MPI_IN_PLACE ? 0 : (amount))
#define SEND(flags) message_operation(TRACE_MPI_SEND, flags, comm, peer, tag, bytes(count, type))
#define RECEIVE(peer, tag) message_operation(TRACE_MPI_POST, 0, comm, peer, tag, 0)
#define CREATION COLLECTIVE(CREATE, ALL_TO_ALL, NO_ROOT, 0, 0), communicator_add(*made, *made, comm)

/* On an intercommunicator, counts and roots mean other things. */
#define COLLECTIVE(operation, flow, root, sent, received)                                          \
    ({                                                                                             \
        struct communicator *known = communicator_of(comm);                                        \
        bool plain = known && !known->is_inter;                                                    \
        __attribute__((unused)) int rank = plain ? (int)known->place.rank : 0,                     \
                                    size = plain ? (int)known->place.size : 0,                     \
                                    is_root = rank == (root);                                      \
        start_collective(&call, known, COLLECTIVE_##operation, plain ? FLOW_##flow : FLOW_NONE,    \
                         plain ? (root) : NO_ROOT, plain ? (sent) : 0, plain ? (received) : 0,     \
                         request);                                                                 \
    })
