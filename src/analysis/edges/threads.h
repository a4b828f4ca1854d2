/* The edges of POSIX threads: one for each thread's start, and one for each wait. They lie within
 * one process, and come in the order of time, each at the event that ends it.
 *
 * `waited` is a wait's whole length, and `lost` the part before its partner, or 0 if it has none.
 * The partner of a join may lie before the wait. That of a barrier's last arrival is its own start.
 * Only a barrier has a wait group, one for each round.
 *
 * Ownership: the caller owns the struct and all that it sets in it. threads_free releases the rest.
 * Threads: any, but one at a time for each struct. */
#pragma once

#include "analysis/edges/edge.h"
#include "analysis/lists.h"
#include "format/pthread.h"

#define THREADS_READ_TYPES                                                                         \
    (REGION_TYPES | TRACE_TYPE(TRACE_THREAD_END) | TRACE_TYPE(THREADS_WAIT) |                      \
     TRACE_TYPE(THREADS_OUTCOME) | TRACE_TYPE(THREADS_WAKE) | TRACE_TYPE(THREADS_CREATE) |         \
     TRACE_TYPE(THREADS_START))

/* Of one process. The caller sets the first three, and the rest to zero. */
struct threads {
    const struct trace *trace;
    uint32_t process;
    const struct edge_consumer *consumer;

    struct thread_state *states; /* by thread of the process */
    struct lists waiters;        /* object, construct -> its waiters, the earliest first */
    struct lists creations;      /* number -> struct point, until that thread starts */
    struct lists by_tid;         /* -> struct thread_state */
    struct lists by_object;      /* pthread_t -> struct thread_state */
    uint64_t rounds;             /* of all barriers so far */
};

/* Give it at least the events of THREADS_READ_TYPES, in time order. */
void threads_add(struct threads *threads, const struct trace_event *event);

void threads_free(struct threads *threads);
