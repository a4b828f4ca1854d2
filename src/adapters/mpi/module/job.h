/* Starts and ends the recording of messages, and knows this process's rank in its job. MPI may be
 * started by MPI_Init or by a session.
 *
 * Ownership: it keeps a list of the open sessions, whose handles stay the program's.
 * Threads: any thread that may call MPI; a mutex guards the sessions. */
#pragma once

#include "adapters/mpi/module/call.h"

#pragma GCC visibility push(hidden)

extern int job_rank;

void job_start(struct wrapped_call *call);
void job_finish(struct wrapped_call *call);
void job_start_session(MPI_Session session);
void job_finish_session(struct wrapped_call *call, const MPI_Session *session);

/* Gives the rank in the job, or MPI_UNDEFINED, of each of these `ranks` of `members`. */
bool job_translate(MPI_Group members, int count, const int *ranks, int *world_ranks);

#pragma GCC visibility pop
