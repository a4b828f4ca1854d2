/* The state of one MPI call of the program, from its begin to its end, and the recording of its
 * region.
 *
 * Ownership: a wrapped_call lies in its wrapper's frame. call_leave releases all that it has taken.
 * Threads: a call is its thread's alone. The tables of communicators and requests are guarded by
 * tables_lock. */
#pragma once

#include <pthread.h>

#include "adapters/mpi/interface.h"
#include "adapters/mpi/module/library.h"
#include "base/hot.h"
#include "format/mpi.h"
#include "timing/inline.h"

#ifdef OPEN_MPI
#define ADAPTER_MPI ADAPTER_OPEN_MPI
#else
#define ADAPTER_MPI ADAPTER_MPICH
#endif

/* Whose code a thread runs, as far as its wrappers know. */
enum running_code {
    IN_PROGRAM,
    IN_LIBRARY, /* or in one of the program's callbacks */
    IN_TOOL,    /* which may call either */
};

/* The arguments of a blocking receive, and of the send that goes with it. */
struct transfer_arguments {
    MPI_Comm comm;
    int source, source_tag;
    int peer, tag; /* of the send; `peer` is MPI_PROC_NULL if there is none */
    MPI_Count count;
    MPI_Datatype type;
};

enum {
    FEW_REQUESTS = 8 /* more would take too much of the program's stack */
};

/* One of MPI's functions. */
struct callee {
    const char *name;
    bool polls;                   /* it may find nothing to do; see timing/polls.h */
    _Atomic tare_region_t region; /* from its first call */
};

struct wrapped_call {
    struct _pthread_cleanup_buffer on_jump;
    tare_region_t region;
    enum running_code outer;
    uint64_t begin, end; /* `end` is 0 until the library returns */
    uint64_t timed;      /* from timed_begin, for our work after the library has returned */
    int *errno_address;
    int saved_errno;
    bool recorded;     /* with its messages, and not only as a region */
    bool some_pending; /* it failed, and its statuses say which requests are complete */
    bool polls;
    bool left; /* its region has ended */

    /* While a call blocks, another thread may free its communicator and its types. So where threads
     * share MPI, the communicator is retained and the sizes are taken before the call. Elsewhere
     * they are taken after it, when MPI has checked the arguments. */
    struct communicator *retained;
    uint64_t sent, received;

    int count;                      /* of the requests that it was given */
    const void *handles;            /* the program's array of them */
    struct request_entry **claimed; /* the entry of each, or NULL; see table.h */

    MPI_Status *status; /* of `transfer`, until that is recorded */
    int saved_source;   /* what the program had in that status's MPI_SOURCE */
    union {
        struct transfer_arguments transfer;
        struct {
            MPI_Comm handle;
            uint64_t id;
        } freed; /* the communicator that it frees */
        struct request_entry *own_claimed[FEW_REQUESTS];
    };
    MPI_Status own_statuses[FEW_REQUESTS]; /* in place of those that the program ignores */
};

#pragma GCC visibility push(hidden)

extern THREAD_LOCAL enum running_code running;

/* From when a traced process has started MPI. */
extern _Atomic bool records_messages;

/* The tables need a lock only where several threads may call MPI at once. */
extern _Atomic bool threads_share_mpi;
extern pthread_mutex_t tables_mutex;

/* Fills in `call`, and begins its region. */
void call_enter(struct wrapped_call *call, const struct target *target, const void *caller,
                struct callee *callee);

/* Whether a call that returned this error has still moved its messages. */
bool call_took_effect(struct wrapped_call *call, int error, bool is_blocking_collective);

/* However the call is left: by a return, an exception, a longjmp or the end of its thread. */
void call_leave(struct wrapped_call *call);

#pragma GCC visibility pop

/* Before a call of `target`. Returns what the thread ran until now. */
HOT enum running_code running_enter(const struct target *target)
{
    enum running_code outer = running;

    running = target->is_tool ? IN_TOOL : IN_LIBRARY;
    return outer;
}

HOT void running_restore(const enum running_code *outer)
{
    running = *outer;
}

HOT void call_returned(struct wrapped_call *call)
{
    call->end = inline_now();
    call->saved_errno = *call->errno_address;
}

HOT void tables_lock(void)
{
    if (threads_share_mpi)
        pthread_mutex_lock(&tables_mutex);
}

HOT void tables_unlock(void)
{
    if (threads_share_mpi)
        pthread_mutex_unlock(&tables_mutex);
}
