/* Follows operations from the call that starts them to the one that completes them. With a NULL
 * `request`, that is the same call. */
#pragma once

#include <limits.h>

#include "adapters/mpi/module/table.h"

#define NO_SOURCE INT_MIN /* no status that MPI has filled in has it */

#pragma GCC visibility push(hidden)

/* After a call for which `expect` was called, and that has taken effect or has failed. */
void finish_transfer(struct call *call);
void finish_failed_transfer(struct call *call);

void start_both(struct call *call, struct operation send, struct operation receive,
                MPI_Request request);

void start_collective(struct call *call, struct communicator *known, enum trace_operation operation,
                      enum trace_flow flow, int root, uint64_t sent, uint64_t received,
                      const MPI_Request *request, bool persistent);

void prepare(struct call *call, struct operation operation, MPI_Request request);

/* A send has `partitions`, and is recorded when the last of them is made ready. */
void prepare_partitioned(struct call *call, struct operation operation, MPI_Comm comm,
                         int partitions, MPI_Request request);
void make_ready(struct call *call, int64_t partitions, MPI_Request request);

/* With a `message`, the probe has also taken it. */
void probed(struct call *call, MPI_Comm comm, const MPI_Status *status, const MPI_Message *message);

void note_cancel(const MPI_Request *request);

/* The rest work on the requests that the call has claimed. */
void start_prepared(struct call *call);
void ask_if_cancelled(struct call *call);

/* Status i is that of request indexes[i], or of request i for NULL. */
void complete(struct call *call, int count, const int *indexes, const MPI_Status *statuses);

/* Request `index` goes on under another handle. */
void hand_over(struct call *call, int index, MPI_Request request);

#pragma GCC visibility pop

HOT void keep(enum handle_kind kind, uint64_t handle, struct operation operation, uint64_t ticks)
{
    tables_lock();
    struct request *request = operation.type ? request_add(kind, handle, ticks) : NULL;
    if (request) {
        request->operation = operation;
        request->active = true;
    }
    tables_unlock();
}

HOT void follow(struct call *call, struct operation operation, const MPI_Request *request)
{
    if (request)
        keep(OF_REQUEST, (uintptr_t)*request, operation, call->end);
    else
        record_completion(&operation, NULL, 0, call->end);
}

HOT void start(struct call *call, struct operation operation, const MPI_Request *request)
{
    operation.flags |= request ? 0 : REQUEST_BLOCKING;
    if (!request && can_be_whole(call))
        return record_whole(&operation, NULL, call->begin);
    record_start(&operation, call->begin);
    follow(call, operation, request);
}

/* Before a blocking receive. If it fails, only its status tells whether it took a message. */
HOT void expect(struct call *call, MPI_Status **status, struct transfer transfer)
{
    if (*status == MPI_STATUS_IGNORE) {
        *status = call->own_statuses;
        (*status)->MPI_SOURCE = NO_SOURCE;
    }
    if (RARELY(call->held))
        call->sent = bytes(transfer.count, transfer.type);
    call->transfer = transfer;
    call->status = *status;
    if (*status) {
        call->saved_source = (*status)->MPI_SOURCE;
        (*status)->MPI_SOURCE = NO_SOURCE;
    }
}
