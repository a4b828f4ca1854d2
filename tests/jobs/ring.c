/* ring [VARIABLE...]: each rank sends one message to the next, and prints those variables. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rank, size, got;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &got, 1, MPI_INT, MPI_ANY_SOURCE, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 1; i < argc; i++)
        if (getenv(argv[i]))
            printf("%s=%s\n", argv[i], getenv(argv[i]));
    return MPI_Finalize();
}
