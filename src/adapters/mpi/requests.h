/* Follows operations from the call that starts them to the one that completes them. With a NULL
 * `request`, that is the same call. */
#pragma once

#include "adapters/mpi/records.h"

#pragma GCC visibility push(hidden)

void start(struct call *call, struct operation *operation, const MPI_Request *request);
void swap(struct call *call, struct operation *send, struct operation *receive);
void start_collective(struct call *call, struct communicator *known, enum trace_operation operation,
                      enum trace_flow flow, int root, uint64_t sent, uint64_t received,
                      const MPI_Request *request);

void prepare(struct operation *operation, MPI_Request request);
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
