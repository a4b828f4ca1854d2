/* The start and the end of a job, where each rank's clock is measured against rank 0's. */
#pragma once

#include "adapters/mpi/call.h"

#pragma GCC visibility push(hidden)

void job_start(struct call *call);    /* after MPI_Init */
void job_finish(void);                /* before MPI_Finalize, */
void job_finished(struct call *call); /* and after it */

#pragma GCC visibility pop
