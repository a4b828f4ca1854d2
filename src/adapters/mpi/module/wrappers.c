/* Makes a wrapper for each function of calls.table, and defines the macros that its hooks use.
 * Those refer to the wrapper's parameters and to its `call`. */
#include "adapters/mpi/module/job.h"
#include "adapters/mpi/module/requests.h"
#include "base/map.h"

#define UNUSED __attribute__((unused))

enum {
    NO_ROOT = -1
};

/* generate.awk names these for a function that has no such parameter. */
#define WITHOUT_REQUEST UNUSED MPI_Request *const request = NULL;
#define WITHOUT_COMM UNUSED const MPI_Comm comm = 0;
#define WITHOUT_ROOT UNUSED const int root = NO_ROOT;

/* Gives MPI a status of ours where the program ignores it. */
#define ENSURE_STATUS                                                                              \
    do {                                                                                           \
        if (status == MPI_STATUS_IGNORE)                                                           \
            status = call.own_statuses;                                                            \
    } while (0)

#define KNOWN_COMM communicator_of(&call, comm)
#define SEND(flags, size) message_operation(&call, TRACE_MPI_SEND, flags, comm, peer, tag, size)
#define RECEIVE(peer, tag, size) message_operation(&call, TRACE_MPI_POST, 0, comm, peer, tag, size)
#define SENDRECV_ARGUMENTS                                                                         \
    ((struct transfer_arguments){.comm = comm,                                                     \
                                 .source = source,                                                 \
                                 .source_tag = source_tag,                                         \
                                 .peer = peer,                                                     \
                                 .tag = tag,                                                       \
                                 .count = count,                                                   \
                                 .type = type})

/* Sets the bytes that a collective sends and receives. The two expressions may use `rank`, `size`
 * and `is_root`. On an intercommunicator counts and roots mean other things, so both are 0. */
#define SET_BYTES(bytes_sent, bytes_received)                                                      \
    do {                                                                                           \
        const struct communicator *known = KNOWN_COMM;                                             \
        bool is_intra = known && !known->is_inter;                                                 \
        UNUSED int rank = is_intra ? (int)known->identity.rank : 0;                                \
        UNUSED int size = is_intra ? (int)known->identity.size : 0;                                \
        UNUSED int is_root = rank == root;                                                         \
        call.sent = is_intra ? (bytes_sent) : 0;                                                   \
        call.received = is_intra ? (bytes_received) : 0;                                           \
    } while (0)

#define UNLESS_IN_PLACE(amount) (data == MPI_IN_PLACE ? 0 : (amount))

/* Inside SET_BYTES: the bytes for all ranks, with one type or with a type for each. */
#define SUM_BYTES(counts, types, has_type_for_each)                                                \
    ({                                                                                             \
        uint64_t sum = 0;                                                                          \
        for (int i = 0; i < size; i++)                                                             \
            sum += bytes_of((counts)[i], (types)[(has_type_for_each) ? i : 0]);                    \
        sum;                                                                                       \
    })

#define COLLECTIVE_ON(members, operation, flow, sent, received)                                    \
    do {                                                                                           \
        struct communicator *known = members;                                                      \
        bool is_intra = known && !known->is_inter;                                                 \
        start_collective(&call, known, COLLECTIVE_##operation, is_intra ? FLOW_##flow : FLOW_NONE, \
                         is_intra ? root : NO_ROOT, sent, received, request, persistent);          \
    } while (0)

#define COLLECTIVE(operation, flow)                                                                \
    COLLECTIVE_ON(KNOWN_COMM, operation, flow, call.sent, call.received)

/* The creation of a communicator is a collective of these `members`. */
#define CREATE(members) COLLECTIVE_ON(members, CREATE, ALL_TO_ALL, 0, 0)

#define CREATE_FROM_COMM                                                                           \
    do {                                                                                           \
        CREATE(KNOWN_COMM);                                                                        \
        communicator_add(*new_comm, KNOWN_COMM, 0);                                                \
    } while (0)

#define DUPLICATE_COMM                                                                             \
    do {                                                                                           \
        CREATE(KNOWN_COMM);                                                                        \
        communicator_add_copy(*new_comm, KNOWN_COMM);                                              \
    } while (0)

/* A call inside another is the program's if a callback makes it. The library calls PMPI_, except
 * that some builds of ROMIO call MPI_, on communicators that the program has not made. */
HOT bool is_programs_call(const struct target *target, MPI_Comm comm)
{
    return !RARELY(running != IN_PROGRAM) ||
           (running == IN_LIBRARY && !target->is_pmpi && (!comm || communicator_is_known(comm)));
}

/* generate.awk describes the arguments. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists and statements. */
#define CALL(function, parameters, arguments, words, stand_ins, before, sizes, after, first,       \
             is_persistent, is_collective, may_poll)                                               \
    static int wrap_##function(const struct target *target,                                        \
                               const void *caller COMMA_LIST parameters)                           \
    {                                                                                              \
        static struct callee callee = {.name = "MPI_" #function, .polls = may_poll};               \
        UNUSED const bool persistent = is_persistent;                                              \
        int(*next) parameters = target->next;                                                      \
        LIST stand_ins;                                                                            \
                                                                                                   \
        if (!is_programs_call(target, comm)) {                                                     \
            UNUSED __attribute__((cleanup(running_restore))) enum running_code outer =             \
                running_enter(target);                                                             \
            return next arguments;                                                                 \
        }                                                                                          \
                                                                                                   \
        uint64_t timed = timed_begin(ADAPTER_MPI);                                                 \
        __attribute__((cleanup(call_leave))) struct wrapped_call call;                             \
        call_enter(&call, target, caller, &callee);                                                \
        if (RARELY(threads_share_mpi) && call.recorded && comm && !request) {                      \
            call.retained = communicator_retain(comm);                                             \
            if (call.retained) {                                                                   \
                LIST sizes;                                                                        \
            }                                                                                      \
        }                                                                                          \
        if (call.recorded) {                                                                       \
            LIST before;                                                                           \
        }                                                                                          \
        *call.errno_address = call.saved_errno;                                                    \
        timed_end(ADAPTER_MPI, timed);                                                             \
                                                                                                   \
        int result = next arguments;                                                               \
                                                                                                   \
        call.timed = timed_begin(ADAPTER_MPI);                                                     \
        call_returned(&call);                                                                      \
        if (call.recorded && (result == MPI_SUCCESS ||                                             \
                              call_took_effect(&call, result, is_collective && !request))) {       \
            if (!call.retained) {                                                                  \
                LIST sizes;                                                                        \
            }                                                                                      \
            LIST after;                                                                            \
        }                                                                                          \
        if (result == MPI_SUCCESS) {                                                               \
            LIST first;                                                                            \
        }                                                                                          \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#include "src/adapters/mpi/calls.h"
#undef CALL

const struct mpi_module tare_mpi_module = {.attach = library_attach,
                                           .wrappers = {
#define CALL(function, ...) wrap_##function,
#include "src/adapters/mpi/calls.h"
                                           }};
