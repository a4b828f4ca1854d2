/* hydro CELLS STEPS: for each line of input, runs the steps and prints the ms of one. As in LULESH,
 * a step is 500 short parallel loops, which make about 10,000 OMPT events on two threads. */
#include <stdio.h>
#include <stdlib.h>

#include "support/bench.h"

static double pressure[1 << 20], energy[1 << 20];

static inline double ratio(double a, double b)
{
    return a / b;
}

/* The thread that has the first cell takes longer. */
static inline __attribute__((no_instrument_function)) void plant_imbalance(long cell)
{
#ifdef PLANTED_NS
    for (double end = cell ? 0 : bench_now() + PLANTED_NS; end && bench_now() < end;)
        continue;
#endif
    (void)cell;
}

static void step(long cells)
{
    for (int loop = 0; loop < 250; loop++) {
#pragma omp parallel for
        for (long i = 0; i < cells; i++) {
            plant_imbalance(i);
            pressure[i] = ratio(energy[i] + 1, pressure[i] + 2);
        }
#pragma omp parallel for
        for (long i = 0; i < cells; i++)
            energy[i] = ratio(pressure[i] + 3, energy[i] + 4);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long cells = strtol(argv[1], NULL, 10), steps = strtol(argv[2], NULL, 10);

    step(cells); /* starts the threads */
    while (getchar() != EOF) {
        double start = bench_now();
        for (long i = 0; i < steps; i++)
            step(cells);
        printf("%f\n", (bench_now() - start) / 1e6 / (double)steps);
        fflush(stdout);
    }
    return pressure[0] <= 0;
}
