/* What the adapter for POSIX threads writes to a trace. Every region of KIND_PTHREAD is a wait, and
 * no wait lies inside another. An object is the address of a lock, a condition variable or a
 * barrier, or the pthread_t of a thread.
 *
 * Ownership: it has only constants and layouts.
 * Threads: any. */
#pragma once

#include "format/format.h"

enum {
    /* struct threads_wait, right after a wait's begin. Flags: enum threads_construct. */
    THREADS_WAIT = 22,

    /* No payload, right before a wait's end. Flags: enum threads_outcome, never OUTCOME_WOKEN. */
    THREADS_OUTCOME = 23,

    /* uint64_t object, for which a recorded wait may be open. Flags: enum threads_wake. */
    THREADS_WAKE = 37,

    /* uint64_t number: the thread has called pthread_create, with success. */
    THREADS_CREATE = 38,

    /* struct threads_start, before a new thread runs the program's code. */
    THREADS_START = 39,
};

enum threads_construct {
    THREADS_MUTEX,
    THREADS_RWLOCK,
    THREADS_CONDITION,
    THREADS_BARRIER,
    THREADS_JOIN,
    THREADS_CONSTRUCTS
};

enum threads_outcome {
    OUTCOME_WOKEN,
    OUTCOME_GAVE_UP, /* a timeout, an error or a cancellation */
    OUTCOME_SERIAL,  /* the barrier has returned PTHREAD_BARRIER_SERIAL_THREAD */
};

enum threads_wake {
    WAKE_UNLOCK,
    WAKE_SIGNAL,
    WAKE_BROADCAST
};

struct __attribute__((packed)) threads_wait {
    uint64_t object;
    int32_t holder; /* the tid of the thread that had the lock at the begin, or 0 */
};

struct threads_start {
    uint64_t number; /* that of its THREADS_CREATE */
    uint64_t object;
};
