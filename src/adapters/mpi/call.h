/* One MPI call of the program, from its begin to its end. */
#pragma once

#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/hot.h"
#include "format/mpi.h"
#include "timing/adapter.h"

struct entry {
    const char *symbol;
    void *_Atomic function;
    _Atomic tare_region_t region;
};

/* A send, a receive or a collective. */
struct operation {
    uint8_t type; /* of the record that starts it; 0 if it leaves none */
    uint8_t flags;
    bool persistent, active;
    struct trace_message message;
    const int *world_ranks; /* of its communicator's peers */
};

struct recalled {
    size_t slot; /* in the table of requests */
    struct operation operation;
};

enum {
    FEW_REQUESTS = 16
};

struct call {
    tare_region_t region;
    uint64_t begin, end;
    int count;
    struct recalled *recalled; /* the requests that it was given, as they were before it */
    void *memory;
    struct recalled own_recalled[FEW_REQUESTS];
    MPI_Status own_statuses[FEW_REQUESTS];
};

#pragma GCC visibility push(hidden)

extern _Thread_local __attribute__((tls_model("initial-exec"))) bool inside_mpi;

/* The tables need a lock only under MPI_THREAD_MULTIPLE. */
extern bool threads_share_mpi;
extern pthread_mutex_t tables_mutex;

void *entry_resolve(struct entry *entry);
tare_region_t entry_name(struct entry *entry);

#pragma GCC visibility pop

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

HOT void *entry_function(struct entry *entry)
{
    return entry->function ? entry->function : entry_resolve(entry);
}

HOT bool call_enter(struct call *call, struct entry *entry)
{
    if (RARELY(inside_mpi))
        return false;
    inside_mpi = true;
    call->memory = NULL;
    call->region = entry->region ? entry->region : entry_name(entry);
    tare_begin_at(call->region, call->begin = tare_now());
    return true;
}

HOT void call_leave(struct call *call)
{
    tare_end_at(call->region, call->end);
    if (RARELY(call->memory))
        free(call->memory);
    inside_mpi = false;
}
