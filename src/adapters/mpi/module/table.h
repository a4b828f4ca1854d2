/* What is known of each request, by its handle.
 *
 * MPI may give a handle to another thread as soon as it has freed it. So a call that may free
 * handles claims their entries first, and they are its own until it releases them. */
#pragma once

#include "adapters/mpi/module/records.h"

struct request {
    struct operation operation;
    uint64_t handle;
    bool active;    /* not beside `persistent`: one load of both would wait for the store of one */
    bool cancelled; /* at least asked for */
    bool lacks_status;  /* MPICH 4.0 fills in none for MPI_Isendrecv */
    bool has_send;      /* of MPI_Isendrecv, beside the receive */
    uint32_t send;      /* its id */
    int64_t partitions; /* of a partitioned send */
    int64_t unready;
    struct trace_collective collective; /* the next start of a persistent one */
    bool persistent, claimed, replaced;
};

/* A message's handle may equal a request's. */
enum handle_kind {
    OF_REQUEST,
    OF_MESSAGE
};

#pragma GCC visibility push(hidden)

/* The caller of these two holds the lock. The first gives an entry with nothing but its handle set.
 * Both may return NULL. */
struct request *request_add(enum handle_kind kind, uint64_t handle, uint64_t ticks);
struct request *request_find(enum handle_kind kind, uint64_t handle);

/* Records the end of an active request. `status` may be NULL. */
void request_finish(struct request *request, const MPI_Status *status, unsigned flags,
                    uint64_t ticks);

/* Statuses that the program ignores are replaced by our own. */
void claim(struct call *call, int count, const MPI_Request *requests, MPI_Status **statuses);
void claim_message(struct call *call, const MPI_Message *message);

/* The present value of a handle that was claimed. */
uint64_t claimed_handle(const struct call *call, int index);

/* A request whose handle is gone, and that has not been finished, was freed or has failed. */
void release(struct call *call);

/* When MPI ends. */
void abandon_all(uint64_t ticks);

#pragma GCC visibility pop
