/* What a budget and a summary give, on the kernel of hydro.c. programs.sh does the same on LULESH.
 */
#include <math.h>
#include <stdio.h>

#include "support/bench.h"

#define RECORD "echo | tare record -f -o trace "
#define IMBALANCE                                                                                  \
    " -- ./planted 1000 200 >out; tare report --openmp --json trace 2>notices | jq "               \
    "'.openmp[0].imbalance_ns / 1e6'"
#define BYTES(steps) RECORD "--summary -- ./hydro 1000 " steps " >out; cat trace/*.tare | wc -c"

static void estimate_imbalance(void)
{
    static struct contender contenders[] = {
        {.name = "every event", .run = bench_printed, .argument = RECORD IMBALANCE},
        {.name = "--budget 5%", .run = bench_printed, .argument = RECORD "--budget 5%" IMBALANCE}};

    bench_run("An imbalance that is planted as 50.25", "ms", contenders, 2, 21);
    bench_at_most("percent that the estimate is off",
                  100 * fabs(bench_median(&contenders[1]) / bench_median(&contenders[0]) - 1), 10);
}

static void switch_off_functions(void)
{
    static struct contender contenders[] = {
        {.name = "libc's empty hooks (the floor)",
         .run = bench_printed,
         .argument = "echo | ./functions 1000 100"},
        {.name = "--budget 5%",
         .run = bench_printed,
         .argument = RECORD "--budget 5% -- ./functions 1000 100"}};

    bench_run("A step with GCC's -finstrument-functions", "ms", contenders, 2, 21);
    bench_at_most("tare / floor", bench_median(&contenders[1]) / bench_median(&contenders[0]), 1.3);
}

int main(void)
{
    estimate_imbalance();
    switch_off_functions();
    printf("\nSizes\n");
    bench_at_most("more bytes of a summary, ten times the steps",
                  bench_printed(BYTES("200")) - bench_printed(BYTES("20")), 0);
    bench_at_most(
        "bytes an event, at rest",
        bench_printed(
            RECORD
            "-- ./hydro 1000 200 >out; tare report --json trace | jq '.run[0] | .bytes / .events'"),
        1.3);
    return bench_status();
}
