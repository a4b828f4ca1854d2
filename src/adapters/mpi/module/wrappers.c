/* The shape of a wrapper, and the words that calls.table uses. */
#include "adapters/mpi/module/job.h"
#include "adapters/mpi/module/requests.h"
#include "base/map.h"

enum {
    NO_ROOT = -1
};

/* For the calls that have no such parameter. */
static MPI_Request *const request = NULL;
static const MPI_Comm comm = 0;
static const int root = NO_ROOT;

#define KEEP_STATUS (status = status == MPI_STATUS_IGNORE ? call.own_statuses : status)
#define GIVEN(amount) (data == MPI_IN_PLACE ? 0 : (amount))
#define SEND(flags, size) message_operation(&call, TRACE_MPI_SEND, flags, comm, peer, tag, size)
#define RECEIVE(peer, tag, room) message_operation(&call, TRACE_MPI_POST, 0, comm, peer, tag, room)
#define KNOWN communicator_of(&call, comm)
#define CREATE(members) COLLECTIVE_OF(members, CREATE, ALL_TO_ALL, 0, 0)
#define CREATION CREATE(KNOWN), communicator_add(*made, KNOWN, 0)
#define DUPLICATION CREATE(KNOWN), communicator_add_copy(*made, KNOWN)

/* The bytes for all ranks, with one type or with a type for each. */
#define SUM(counts, types, own_types)                                                              \
    ({                                                                                             \
        uint64_t sum = 0;                                                                          \
        for (int i = 0; i < size; i++)                                                             \
            sum += bytes((counts)[i], (types)[(own_types) ? i : 0]);                               \
        sum;                                                                                       \
    })

/* On an intercommunicator, counts and roots mean other things. */
#define MOVES(bytes_sent, bytes_received)                                                          \
    ({                                                                                             \
        const struct communicator *known = KNOWN;                                                  \
        bool plain = known && !known->is_inter;                                                    \
        __attribute__((unused)) int rank = plain ? (int)known->place.rank : 0,                     \
                                    size = plain ? (int)known->place.size : 0,                     \
                                    is_root = rank == root;                                        \
        call.sent = plain ? (bytes_sent) : 0;                                                      \
        call.received = plain ? (bytes_received) : 0;                                              \
    })

#define COLLECTIVE_OF(members, operation, flow, sent, received)                                    \
    ({                                                                                             \
        struct communicator *known = members;                                                      \
        bool plain = known && !known->is_inter;                                                    \
        start_collective(&call, known, COLLECTIVE_##operation, plain ? FLOW_##flow : FLOW_NONE,    \
                         plain ? root : NO_ROOT, sent, received, request, persistent);             \
    })
#define COLLECTIVE(operation, flow) COLLECTIVE_OF(KNOWN, operation, flow, call.sent, call.received)

/* A call inside another is the program's if a callback makes it. The library calls PMPI_, except
 * that some builds of ROMIO call MPI_, on communicators that the program has not made. */
HOT bool is_programs_call(const struct target *target, MPI_Comm used)
{
    return !RARELY(place != IN_PROGRAM) ||
           (place == IN_LIBRARY && !target->is_pmpi && (!used || communicator_is_known(used)));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists and statements. */
#define CALL(name, parameters, arguments, words, before, sizes, after, first, is_persistent,       \
             is_collective, polls)                                                                 \
    static int wrap_##name(const struct target *target, const void *caller REST parameters)        \
    {                                                                                              \
        static struct callee callee = {"MPI_" #name, polls, 0};                                    \
        __attribute__((unused)) const bool persistent = is_persistent;                             \
        int(*next) parameters = target->next;                                                      \
        if (!is_programs_call(target, comm)) {                                                     \
            __attribute__((cleanup(place_return), unused)) enum place outer = place_enter(target); \
            return next arguments;                                                                 \
        }                                                                                          \
        uint64_t timed = timed_begin(ADAPTER_MPI);                                                 \
        __attribute__((cleanup(call_leave))) struct call call;                                     \
        call_enter(&call, target, caller, &callee);                                                \
        if (RARELY(threads_share_mpi) && call.recorded && comm && !request &&                      \
            (call.held = communicator_hold(comm)))                                                 \
            sizes;                                                                                 \
        if (call.recorded)                                                                         \
            before;                                                                                \
        *call.errno_address = call.saved_errno;                                                    \
        timed_end(ADAPTER_MPI, timed);                                                             \
        int result = next arguments;                                                               \
        call.timed = timed_begin(ADAPTER_MPI);                                                     \
        call_returned(&call);                                                                      \
        if (call.recorded && (result == MPI_SUCCESS ||                                             \
                              call_took_effect(&call, result, is_collective && !request))) {       \
            if (!call.held)                                                                        \
                sizes;                                                                             \
            after;                                                                                 \
        }                                                                                          \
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
