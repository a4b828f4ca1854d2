/* Planted page faults in a region, a function, an OpenMP loop and a task, and bytes in MPI calls.
 */
#include <omp.h>
#include <stdlib.h>
#include <tare.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "faults.h"

static void run_team(void)
{
#pragma omp parallel num_threads(2)
    {
        make_faults(1000 * (size_t)(1 + omp_get_thread_num()));
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 10; i++)
            make_faults(1000);
#pragma omp critical
        make_faults(0);
#pragma omp single
#pragma omp task
        make_faults(5000);
    }
}

int main(void)
{
#ifdef WITH_MPI
    int rank, done = 0;
    MPI_Request request;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    usleep(rank ? 300000 : 0);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (; !done; usleep(1000))
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    usleep(rank ? 300000 : 0);
    MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    make_faults(0);
    for (int i = 0; i < 3; i++) {
        TARE_SCOPE("step");
        run_team();
        usleep(20000);
    }
}
