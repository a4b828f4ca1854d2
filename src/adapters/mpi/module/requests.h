/* Records sends, receives and collectives, from the call that starts each to the one that completes
 * it. With a NULL `request`, that is the same call. The hooks of calls.table call these functions.
 *
 * Ownership: what must outlast a call is in the entries of table.h.
 * Threads: any thread that may call MPI; the functions take tables_lock themselves. */
#pragma once

#include <limits.h>

#include "adapters/mpi/module/table.h"

#define NO_SOURCE INT_MIN /* no status that MPI has filled in has it */

#pragma GCC visibility push(hidden)

/* After expect_transfer, for a call that has taken effect and for one that has failed. */
void finish_transfer(struct wrapped_call *call);
void finish_failed_transfer(struct wrapped_call *call);

/* For MPI_Isendrecv, whose one request stands for both. */
void start_send_and_receive(struct wrapped_call *call, struct traced_operation send,
                            struct traced_operation receive, MPI_Request request);

void start_collective(struct wrapped_call *call, struct communicator *known,
                      enum trace_operation operation, enum trace_flow flow, int root, uint64_t sent,
                      uint64_t received, const MPI_Request *request, bool persistent);

/* For a persistent request, which is recorded each time that it is started. */
void prepare_persistent(struct wrapped_call *call, struct traced_operation operation,
                        MPI_Request request);

/* A send has `partitions`, and is recorded when the last of them is made ready. */
void prepare_partitioned(struct wrapped_call *call, struct traced_operation operation,
                         MPI_Comm comm, int partitions, MPI_Request request);
void make_ready(struct wrapped_call *call, int64_t partitions, MPI_Request request);

/* For a probe that has found a message. With a `message`, it has also taken it. */
void record_probe(struct wrapped_call *call, MPI_Comm comm, const MPI_Status *status,
                  const MPI_Message *message);

void note_cancel(const MPI_Request *request);

/* The rest work on the requests that the call has claimed. */
void start_prepared(struct wrapped_call *call);
void ask_if_cancelled(struct wrapped_call *call);

/* Status i is that of request indexes[i], or of request i for NULL. */
void complete_requests(struct wrapped_call *call, int count, const int *indexes,
                       const MPI_Status *statuses);

/* Request `index` goes on under another handle. */
void move_request(struct wrapped_call *call, int index, MPI_Request request);

#pragma GCC visibility pop

HOT void remember_operation(enum handle_kind kind, uint64_t handle,
                            struct traced_operation operation, uint64_t ticks)
{
    tables_lock();
    struct request_entry *request = operation.type ? request_add(kind, handle, ticks) : NULL;
    if (request) {
        request->operation = operation;
        request->active = true;
    }
    tables_unlock();
}

HOT void remember_or_complete(struct wrapped_call *call, struct traced_operation operation,
                              const MPI_Request *request)
{
    if (request)
        remember_operation(OF_REQUEST, (uintptr_t)*request, operation, call->end);
    else
        record_completion(&operation, NULL, 0, call->end);
}

HOT void start_operation(struct wrapped_call *call, struct traced_operation operation,
                         const MPI_Request *request)
{
    if (!request)
        operation.flags |= REQUEST_BLOCKING;
    if (!request && can_be_whole(call)) {
        record_whole(&operation, NULL, call->begin);
        return;
    }
    record_start(&operation, call->begin);
    remember_or_complete(call, operation, request);
}

/* Before a blocking receive. If it fails, only its status tells whether it took a message. */
HOT void expect_transfer(struct wrapped_call *call, MPI_Status **status,
                         struct transfer_arguments transfer)
{
    if (*status == MPI_STATUS_IGNORE) {
        *status = call->own_statuses;
        (*status)->MPI_SOURCE = NO_SOURCE;
    }
    if (RARELY(call->retained))
        call->sent = bytes_of(transfer.count, transfer.type);
    call->transfer = transfer;
    call->status = *status;
    if (*status) {
        call->saved_source = (*status)->MPI_SOURCE;
        (*status)->MPI_SOURCE = NO_SOURCE;
    }
}
