/* The table of what is known of each request, by its handle.
 *
 * MPI may give a handle to another thread as soon as it has freed it. So a call that may free
 * handles claims their entries first, and they are its own until it releases them.
 *
 * Ownership: entries are the table's, and are used again when a handle recurs. One that is replaced
 * while it is claimed is freed at its release.
 * Threads: tables_lock guards the table. A claimed entry is used without it. */
#pragma once

#include "adapters/mpi/module/records.h"

struct request_entry {
    struct traced_operation operation;
    uint64_t handle;
    /* Started, and not complete. It does not lie beside `persistent`: the compiler would read both
     * in one load, which has to wait for the store of one. */
    bool active;
    bool cancelled;    /* the program has asked for that */
    bool lacks_status; /* MPICH 4.0 fills in none for MPI_Isendrecv */
    bool has_send;     /* of MPI_Isendrecv, beside the receive */
    uint32_t send_id;
    int64_t partitions;                 /* of a partitioned send */
    int64_t unready;                    /* of those */
    struct trace_collective collective; /* the next start of a persistent one */
    bool persistent;
    bool claimed;
    bool replaced; /* its handle has got another entry while it was claimed */
};

/* A message's handle may equal a request's. */
enum handle_kind {
    OF_REQUEST,
    OF_MESSAGE
};

#pragma GCC visibility push(hidden)

/* The caller of these two holds the lock. The first gives an entry with nothing but its handle set.
 * Both may return NULL. */
struct request_entry *request_add(enum handle_kind kind, uint64_t handle, uint64_t ticks);
struct request_entry *request_find(enum handle_kind kind, uint64_t handle);

/* Records the end of an active request. `status` may be NULL. */
void request_finish(struct request_entry *request, const MPI_Status *status, unsigned flags,
                    uint64_t ticks);

/* With `statuses`, those that the program ignores are replaced by our own. */
void claim_requests(struct wrapped_call *call, int count, const MPI_Request *requests,
                    MPI_Status **statuses);
void claim_message(struct wrapped_call *call, const MPI_Message *message);

/* The present value of a handle that was claimed. */
uint64_t claimed_handle(const struct wrapped_call *call, int index);

/* Gives up the call's claims. A request whose handle is gone, and that has not been finished, was
 * freed or has failed, and is recorded as abandoned. */
void release_requests(struct wrapped_call *call);

/* When MPI ends. */
void abandon_all(uint64_t ticks);

#pragma GCC visibility pop
