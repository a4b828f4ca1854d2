/*
 * The MPI and OpenMP job of tare-tutorial(7): heat spreads along a ring, of which each rank has
 * a piece. It has a bottleneck on purpose. An argument sets the number of steps.
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CELLS = 2000000
};

/* Each step reads one copy and writes the other. The cells at both ends are the neighbours'. */
static double copies[2][CELLS + 2];
static int rank, ranks;

/* Not inlined, so that each has its own row in a report. */
#define SEPARATE __attribute__((noinline))

SEPARATE static void exchange(double *heat)
{
    int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;

    MPI_Sendrecv(&heat[1], 1, MPI_DOUBLE, left, 0, &heat[CELLS + 1], 1, MPI_DOUBLE, right, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&heat[CELLS], 1, MPI_DOUBLE, right, 1, &heat[0], 1, MPI_DOUBLE, left, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

SEPARATE static void smooth(const double *heat, double *next)
{
#pragma omp parallel for
    for (int i = 1; i <= CELLS; i++)
        next[i] = (heat[i - 1] + heat[i] + heat[i + 1]) / 3;
}

/* The amplitude of the longest waves, by Goertzel's recurrence. */
SEPARATE static double spectrum(const double *heat)
{
    double power = 0;

    for (int wave = 1; wave <= 4; wave++) {
        double factor = 2 * cos(2 * M_PI * wave / CELLS), last = 0, before = 0;

        for (int i = 1; i <= CELLS; i++) {
            double value = heat[i] + factor * last - before;

            before = last;
            last = value;
        }
        power += last * last + before * before - factor * last * before;
    }
    return sqrt(power) / CELLS;
}

int main(int argc, char **argv)
{
    int steps = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 20, provided;
    double amplitude = 0;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 1; i <= CELLS / 2; i++)
        copies[1][i] = 1;

    for (int step = 1; step <= steps; step++) {
        double *heat = copies[step % 2], *next = copies[1 - step % 2];

        exchange(heat);
        smooth(heat, next);
        if (rank == 0)
            amplitude = spectrum(next);
    }
    if (rank == 0)
        printf("amplitude %.4f\n", amplitude);
    MPI_Finalize();
    return 0;
}
