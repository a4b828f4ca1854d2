/* workers PIECES: a thread runs so many regions, and the first only waits for it. With
 * OpenMP a team of two then passes as many barriers, and with MPI each rank does. */
#include <pthread.h>
#include <stdlib.h>
#include <tare.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static volatile long sum;

static __attribute__((noinline)) void add_up(void)
{
    for (int i = 0; i < 100; i++)
        sum += i;
}

static void *work(void *pieces)
{
    for (long i = 0; i < *(long *)pieces; i++) {
        TARE_SCOPE("piece");
        add_up();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    long pieces = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t thread;

    if (pthread_create(&thread, NULL, work, &pieces) || pthread_join(thread, NULL))
        return 1;
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
    for (long i = 0; i < pieces; i++) {
#pragma omp barrier
    }
#endif
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    for (long i = 0; i < pieces; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    return 0;
}
