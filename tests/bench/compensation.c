/* The speed of compensating pj_dump's text. */
#include <stdio.h>

#include "support/bench.h"

/* A million records, as pj_dump writes them. With links, a quarter are, and messages go round a
 * ring. */
static void write_dump(const char *path, int ranks, bool links)
{
    FILE *file = fopen(path, "w");
    int steps = 1000000 / ranks / (links ? 4 : 1) + 1;

#define STATE "State, rank%d, STATE, %.15f, %.15f, %.15f, 0.000000000000000, "
    for (int rank = 0; file && rank < ranks; rank++) {
        for (int step = 0; step < steps; step++) {
            double time = step * 1.1e-4 + rank * 1.3e-10;
            fprintf(file, STATE "compute\n", rank, time, time + 5e-5, 5e-5);
            if (!links)
                continue;
            fprintf(file, STATE "MPI_Send, %d\n", rank, time + 6e-5, time + 7e-5, 1e-5, step);
            fprintf(file, STATE "MPI_Recv\n", rank, time + 8e-5, time + 1e-4, 2e-5);
            fprintf(file, "Link, root, LINK, %.15f, %.15f, %.15f, PTP, rank%d, rank%d, %d, 64\n",
                    time + 6.5e-5, time + 9e-5, 2.5e-5, rank, (rank + 1) % ranks, step);
        }
    }
    if (file)
        fclose(file);
}

static void time_text(void)
{
#define COMPENSATE(file) "tare compensate " file " copy-times 0.0000001 4096 >/dev/null 2>&1"
    static struct contender contenders[] = {
        {.name = "wc -l (the floor)",
         .run = bench_seconds,
         .argument = "wc -l links.csv >/dev/null"},
        {.name = "8 ranks, a quarter links",
         .run = bench_seconds,
         .argument = COMPENSATE("links.csv")},
        {.name = "8 ranks, local states", .run = bench_seconds, .argument = COMPENSATE("few.csv")},
        {.name = "16,384 ranks, local states",
         .run = bench_seconds,
         .argument = COMPENSATE("many.csv")},
        {.name = "16,384 ranks, a quarter links",
         .run = bench_seconds,
         .argument = COMPENSATE("many-links.csv")}};

    write_dump("links.csv", 8, true);
    write_dump("few.csv", 8, false);
    write_dump("many.csv", 16384, false);
    write_dump("many-links.csv", 16384, true);
    bench_seconds("echo 64 0.000001 >copy-times; sync");
    bench_run("A million records of pj_dump", "s", contenders, 5, 11);
    bench_at_most("seconds", bench_median(&contenders[1]), 0.6);
    bench_at_most("MiB", bench_peak_mib(contenders[1].argument), 80);
    bench_at_most("16,384 ranks / 8, local states",
                  bench_median(&contenders[3]) / bench_median(&contenders[2]), 1.5);
    bench_at_most("16,384 ranks / 8, with links",
                  bench_median(&contenders[4]) / bench_median(&contenders[1]), 1.5);
}

int main(void)
{
    time_text();
    return bench_status();
}
