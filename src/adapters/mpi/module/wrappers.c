/* The shape of a wrapper, and the words that calls.table uses. */
#include "adapters/mpi/module/job.h"
#include "adapters/mpi/module/requests.h"
#include "base/map.h"

/* For the calls that have no such parameter. */
static MPI_Request *const request = NULL;
static const MPI_Comm comm = 0;

enum {
    NO_ROOT = -1
};

#define KEEP_STATUS (status = status == MPI_STATUS_IGNORE ? call.own_statuses : status)
#define GIVEN(amount) (data == MPI_IN_PLACE ? 0 : (amount))
#define SEND(flags) message_operation(TRACE_MPI_SEND, flags, comm, peer, tag, bytes(count, type))
#define RECEIVE(peer, tag, room) message_operation(TRACE_MPI_POST, 0, comm, peer, tag, room)
#define CREATE COLLECTIVE(CREATE, ALL_TO_ALL, NO_ROOT, 0, 0)
#define CREATION CREATE, communicator_add(*made, comm, 0)
#define DUPLICATION CREATE, communicator_add_copy(*made, comm)

/* The bytes for all ranks, with one type or with a type for each. */
#define SUM(counts, types, own_types)                                                              \
    ({                                                                                             \
        uint64_t sum = 0;                                                                          \
        for (int i = 0; i < size; i++)                                                             \
            sum += bytes((counts)[i], (types)[(own_types) ? i : 0]);                               \
        sum;                                                                                       \
    })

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
                         request, persistent);                                                     \
    })

/* A call inside another is the program's if a callback makes it. The library calls PMPI_, except
 * that some builds of ROMIO call MPI_, on communicators that the program has not made. */
HOT bool is_programs_call(const struct target *target, MPI_Comm used)
{
    return !RARELY(place != IN_PROGRAM) ||
           (place == IN_LIBRARY && !target->is_pmpi && (!used || communicator_is_known(used)));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists and statements. */
#define CALL(name, parameters, arguments, words, before, after, first, is_persistent,              \
             is_collective)                                                                        \
    static int wrap_##name(const struct target *target REST parameters)                            \
    {                                                                                              \
        static _Atomic tare_region_t region;                                                       \
        __attribute__((unused)) const bool persistent = is_persistent;                             \
        int(*next) parameters = target->next;                                                      \
        if (!is_programs_call(target, comm)) {                                                     \
            __attribute__((cleanup(place_return))) enum place outer = place_enter(target);         \
            return next arguments;                                                                 \
        }                                                                                          \
        __attribute__((cleanup(call_leave))) struct call call;                                     \
        call_enter(&call, target, "MPI_" #name, &region);                                          \
        if (call.recorded)                                                                         \
            before;                                                                                \
        *call.errno_address = call.saved_errno;                                                    \
        int result = next arguments;                                                               \
        call_returned(&call);                                                                      \
        if (call.recorded &&                                                                       \
            (result == MPI_SUCCESS || call_took_effect(&call, result, is_collective && !request))) \
            after;                                                                                 \
        if (result == MPI_SUCCESS)                                                                 \
            first;                                                                                 \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#include "src/adapters/mpi/calls.h"
#undef CALL

const struct module tare_mpi_module = {library_attach,
                                       {
#define CALL(name, ...) wrap_##name,
#include "src/adapters/mpi/calls.h"
                                       }};
