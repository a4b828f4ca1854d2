/* dense openmp|mpi: the chain of kernels.c on two threads, or on two ranks. */
#include <mpi.h>
#include <stdbool.h>
#include <string.h>
#include <tare.h>

static __attribute__((noinline)) double relax(double value)
{
    for (int i = 0; i < 30; i++)
        value = value * 0.999 + 0.001;
    return value;
}

static double cells(int count, double value)
{
    for (int i = 0; i < count; i++) {
        TARE_SCOPE("cell");
        value = relax(value);
    }
    return value;
}

static double with_openmp(void)
{
    double sum = 0;

    for (int step = 0; step < 2000; step++) {
#pragma omp parallel for num_threads(2) reduction(+ : sum)
        for (int half = 0; half < 2; half++)
            sum += cells(2000, half);
    }
    return sum;
}

/* Rank 1 has three times the work. */
static double with_mpi(int rank)
{
    double own = rank, other = 0;

    for (int step = 0; step < 2000; step++) {
        own = cells(rank ? 2100 : 700, own + other);
        MPI_Sendrecv(&own, 1, MPI_DOUBLE, !rank, 0, &other, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        if (step % 10 == 0)
            MPI_Allreduce(&own, &other, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    }
    return own;
}

int main(int argc, char **argv)
{
    int rank;

    if (argc != 2 || strcmp(argv[1], "mpi") != 0)
        return with_openmp() < 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bool has_failed = with_mpi(rank) < 0;
    MPI_Finalize();
    return has_failed;
}
