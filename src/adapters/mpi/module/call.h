/* One MPI call of the program, from its begin to its end. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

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
enum place {
    IN_PROGRAM,
    IN_LIBRARY, /* or in one of the program's callbacks */
    IN_TOOL,    /* which may call either */
};

/* The arguments of a blocking receive, and of the send that goes with it. */
struct transfer {
    MPI_Comm comm;
    int source, source_tag, peer, tag;
    MPI_Count count;
    MPI_Datatype type;
};

enum {
    FEW_REQUESTS = 8 /* more would take too much of the program's stack */
};

/* One of MPI's functions. */
struct callee {
    const char *name;
    bool polls;
    _Atomic tare_region_t region; /* from its first call */
};

struct call {
    struct _pthread_cleanup_buffer on_jump;
    tare_region_t region;
    enum place outer;
    uint64_t begin, end; /* `end` is 0 until the library returns */
    uint64_t timed;      /* see timed_begin; of the part after that */
    int *errno_address, saved_errno;
    bool recorded;     /* with its messages, and not only as a region */
    bool some_pending; /* it failed, and its statuses say which requests are complete */
    bool polls, left;

    /* While a call blocks, another thread may free its communicator and its types. So where threads
     * share MPI, the first is held and the sizes are taken before the call. Elsewhere they are
     * taken after it, when MPI has checked the arguments. */
    struct communicator *held;
    uint64_t sent, received;

    int count; /* of the requests that it was given */
    const void *handles;
    struct request **claimed;

    MPI_Status *status; /* of `transfer`, until that is recorded */
    int saved_source;
    union {
        struct transfer transfer;
        struct {
            MPI_Comm handle;
            uint64_t id;
        } freed;
        struct request *own_claimed[FEW_REQUESTS];
    };
    MPI_Status own_statuses[FEW_REQUESTS];
};

#pragma GCC visibility push(hidden)

extern THREAD_LOCAL enum place place;

/* From when a traced process has started MPI. */
extern _Atomic bool records_messages;

/* The tables need a lock only where several threads may call MPI at once. */
extern _Atomic bool threads_share_mpi;
extern pthread_mutex_t tables_mutex;

void call_enter(struct call *call, const struct target *target, const void *caller,
                struct callee *callee);

/* Whether a call that returned this error has still moved its messages. */
bool call_took_effect(struct call *call, int error, bool is_blocking_collective);

/* However the call is left: by a return, an exception, a longjmp or the end of its thread. */
void call_leave(struct call *call);

#pragma GCC visibility pop

/* Returns the place that it leaves. */
HOT enum place place_enter(const struct target *target)
{
    enum place outer = place;

    place = target->is_tool ? IN_TOOL : IN_LIBRARY;
    return outer;
}

HOT void place_return(const enum place *outer)
{
    place = *outer;
}

HOT void call_returned(struct call *call)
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
