/* Follows operations from the call that starts them to the one that completes them. With a NULL
 * `request`, that is the same call. */
#pragma once

#include "adapters/mpi/records.h"

#pragma GCC visibility push(hidden)

/* Where the operation of this handle goes, or NULL. The caller holds the lock. */
struct operation *vacate(uint64_t key, uint64_t ticks);

void prepare(struct operation operation, MPI_Request request);
void start_prepared(struct call *call, int count, const MPI_Request *requests);

/* With a `message`, the probe has also taken it. */
void probed(struct call *call, MPI_Comm comm, const MPI_Status *status, const MPI_Message *message);

/* Before a call that may free its handles. Statuses that the program ignores are replaced by our
 * own. */
void recall(struct call *call, int count, const MPI_Request *requests, MPI_Status **statuses);
void recall_message(struct call *call, const MPI_Message *message);

/* After it. Status i is that of request indexes[i], or of request i for NULL. */
void complete(struct call *call, int count, const int *indexes, const MPI_Status *statuses);
void abandon(struct call *call);
void hand_over(struct call *call, MPI_Request request);

#pragma GCC visibility pop

HOT void keep(uint64_t key, struct operation operation, uint64_t ticks)
{
    tables_lock();
    struct operation *kept = vacate(key, ticks);
    if (kept)
        *kept = operation;
    tables_unlock();
}

HOT void follow(struct call *call, struct operation operation, const MPI_Request *request,
                const MPI_Status *status)
{
    if (request)
        keep((uintptr_t)*request, operation, call->end);
    else
        record_completion(&operation, status, call->end);
}

/* Only a blocking receive has a `status`. */
HOT void start(struct call *call, struct operation operation, const MPI_Request *request,
               const MPI_Status *status)
{
    operation.flags |= request ? 0 : REQUEST_BLOCKING;
    record_start(&operation, call->begin);
    follow(call, operation, request, status);
}

HOT void swap(struct call *call, struct operation send, struct operation receive,
              const MPI_Status *status)
{
    send.flags = receive.flags = REQUEST_BLOCKING;
    record_start(&send, call->begin);
    record_start(&receive, call->begin);
    record_completion(&send, NULL, call->end);
    record_completion(&receive, status, call->end);
}

HOT void start_collective(struct call *call, struct communicator *known,
                          enum trace_operation operation, enum trace_flow flow, int root,
                          uint64_t sent, uint64_t received, const MPI_Request *request)
{
    if (!known)
        return;
    struct trace_collective record = {known->collectives++,
                                      known->place,
                                      root < 0 ? TRACE_MPI_ANY : known->world_ranks[root],
                                      operation,
                                      flow,
                                      sent,
                                      received};
    unsigned flags = request ? 0 : REQUEST_BLOCKING;

    tare_emit(KIND_MPI, call->begin, TRACE_MPI_COLLECTIVE, flags, &record, sizeof record);
    follow(call,
           (struct operation){.type = TRACE_MPI_COLLECTIVE,
                              .flags = flags | REQUEST_COLLECTIVE,
                              .active = true,
                              .message.request = collective_request(record)},
           request, NULL);
}
