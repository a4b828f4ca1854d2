/* For two ranks of two threads: one of each thing that OTF2 needs a place for. */
#include <mpi.h>
#include <tare.h>
#include <unistd.h>

static int rank, data[2], sums[2];

static void teams(void)
{
    TARE_SCOPE("teams");
#pragma omp parallel num_threads(2)
    {
        usleep(100);
#pragma omp barrier
#pragma omp parallel num_threads(1)
        usleep(100);
    }
}

static void late_sender(void)
{
    if (rank == 0) {
        usleep(30000);
        MPI_Send(data, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void immediate_collectives(void)
{
    MPI_Request requests[2];

    MPI_Ibcast(data, 2, MPI_INT, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Iallreduce(&rank, sums, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void between_groups(void)
{
    MPI_Comm alone, both;

    MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &alone);
    MPI_Intercomm_create(alone, 0, MPI_COMM_WORLD, 1 - rank, 0, &both);
    MPI_Bcast(data, 1, MPI_INT, rank ? 0 : MPI_ROOT, both);
}

int main(int argc, char **argv)
{
    int provided;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    TARE_SPAN_BEGIN("job", 7);
    teams();
    teams();
    MPI_Barrier(MPI_COMM_WORLD);
    late_sender();
    immediate_collectives();
    between_groups();
    MPI_Reduce(data, sums, 2, MPI_INT, MPI_SUM, 1, MPI_COMM_WORLD);
    TARE_SPAN_END("job", 7);
    return MPI_Finalize();
}
