/* planted SERIAL MS...: sleeps for SERIAL ms, and then each thread of each rank for its own MS, as
 * if they worked. Sleeps may overrun, so each rank prints the ns that it has measured: its runtime,
 * its time outside MPI, its serial section, and each thread's work, which is 0 for one that it
 * lacks. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static long now(void)
{
    struct timespec time;

    timespec_get(&time, TIME_UTC);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static long sleep_for(const char *ms)
{
    long since = now();

    usleep(1000 * strtol(ms, NULL, 10));
    return now() - since;
}

int main(int argc, char **argv)
{
    int rank = 0, ranks = 1;

#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    int threads = (argc - 2) / ranks;
    long began = now(), serial = sleep_for(argv[1]), worked[2] = {serial};
    if (threads == 1) {
        worked[0] += sleep_for(argv[2 + rank]);
    } else {
#pragma omp parallel for num_threads(2) schedule(static)
        for (int i = 0; i < 2; i++)
            worked[i] += sleep_for(argv[2 + 2 * rank + i]);
    }
    long outside_mpi = now() - began;
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    printf("{\"runtime\": %ld, \"outside\": %ld, \"serial\": %ld, \"work\": [%ld, %ld]}\n",
           now() - began, outside_mpi, serial, worked[0], worked[1]);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
