/* This process's place in its job, from MPI_Init or from a session. */
#pragma once

#include "adapters/mpi/module/call.h"

#pragma GCC visibility push(hidden)

extern int job_rank;

void job_start(struct call *call);
void job_finish(struct call *call);
void job_start_session(MPI_Session session);
void job_finish_session(struct call *call, const MPI_Session *session);

/* Gives the rank in the job, or MPI_UNDEFINED, of each of these `ranks` of `members`. */
bool job_translate(MPI_Group members, int count, const int *ranks, int *world_ranks);

#pragma GCC visibility pop
