/* dense serial|openmp|mpi: a densely instrumented program. Prints the ns of its region "run". */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <tare.h>

#include "support/bench.h"

#ifndef CHAIN
#define CHAIN 30
#endif

static __attribute__((noinline)) double relax(double value)
{
    for (int i = 0; i < CHAIN; i++)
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

    for (int step = 0; step < 500; step++) {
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

    for (int step = 0; step < 500; step++) {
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
    bool mpi = argc > 1 && !strcmp(argv[1], "mpi"), openmp = argc > 1 && !strcmp(argv[1], "openmp");
    int rank = 0;

    if (mpi) {
        MPI_Init(&argc, &argv);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Barrier(MPI_COMM_WORLD);
    }
#pragma omp parallel num_threads(2) if (openmp)
    cells(1, 0);
    if (!rank)
        TARE_BEGIN("run");
    double start = bench_now(), result = mpi      ? with_mpi(rank)
                                         : openmp ? with_openmp()
                                                  : cells(1000000, argc);
    if (!rank) {
        printf("%f\n", bench_now() - start);
        TARE_END("run");
    }
    if (mpi)
        MPI_Finalize();
    return result < 0;
}
