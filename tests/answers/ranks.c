/* MPI jobs with one planted fault, which the argument names. Each rank that has been slow prints
 * for how many ns. */
#include <mpi.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "answers/work.h"

static int rank, ranks;

/* Rank 0 is slow once in each round, and that runs down the chain by one rank a step. The others
 * sleep in place of their work, so that two cores can hold them all. */
static double chain(void)
{
    double slow = 0;

    for (int round = 0; round < 4; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        for (int step = 0; step < ranks; step++) {
            if (!rank && !step)
                slow += planted_work(150);
            usleep(2000);
            if (rank + 1 < ranks)
                MPI_Send(&step, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
            if (rank)
                MPI_Recv(&(int){0}, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    return slow;
}

/* The others wait while the slow rank does its usual work, which is not to blame. */
static double changing(void)
{
    double slow = 0;

    for (int step = 0; step < 12; step++) {
        if (step % ranks == rank)
            slow += planted_work(50);
        usual_work(50);
        MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    return slow;
}

static double polling(bool sleeps)
{
    double slow = 0;

    for (int step = 0; step < 12; step++) {
        MPI_Request request;
        int message = 0;
        usual_work(10);
        if (rank) {
            slow += planted_work(50);
            MPI_Ssend(&message, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
            continue;
        }
        MPI_Irecv(&message, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        for (int done = 0; !done;) {
            if (sleeps)
                usleep(100);
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* returns at once; the linter knows no MPI_Test */
    }
    return slow;
}

int main(int argc, char **argv)
{
    double slow;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (strcmp(argv[1], "chain") == 0)
        slow = chain();
    else if (strcmp(argv[1], "changing") == 0)
        slow = changing();
    else if (strcmp(argv[1], "last") == 0) /* only MPI_Finalize waits */
        slow = rank ? planted_work(400) : 0;
    else
        slow = polling(strcmp(argv[1], "napping") == 0);
    if (slow > 0)
        printf("%d %.0f\n", rank, slow * 1e9);
    MPI_Finalize();
}
