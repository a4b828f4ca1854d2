/* How fast large MPI jobs are analysed, and in how much memory. */
#include <stdio.h>

#include "support/bench.h"

#define ON_ONE_CORE "taskset -c 0 "
#define ON_TWO_CORES "mpirun -n 2 "
#define REPORT(trace) "tare report " trace " >/dev/null"
#define CAUSES(trace) REPORT("--causes " trace)
#define COMPENSATE(trace) "tare compensate " trace " -o out >/dev/null"

enum {
    MILLIONS = 30,
    ROUNDS = 3
};

static double millions_a_second(void *command)
{
    bench_seconds("rm -rf out; sync");
    return MILLIONS / bench_seconds(command);
}

static double twice_as_many(void *command)
{
    return 2 * millions_a_second(command);
}

static double peak_mib(const char *command)
{
    bench_seconds("rm -rf out");
    return bench_peak_mib(command);
}

static void thousand_ranks(void)
{
    static struct contender contenders[] = {
        {.name = "cat (the floor)", .argument = ON_ONE_CORE "cat job/* >/dev/null"},
        {.name = "report", .argument = ON_ONE_CORE REPORT("job")},
        {.name = "report --parallel, two cores", .argument = ON_TWO_CORES REPORT("--parallel job")},
        {.name = "report, clocks from messages", .argument = ON_ONE_CORE REPORT("unmeasured")},
        {.name = "two whole reports at once",
         .argument = REPORT("job") " & " REPORT("job") " && wait $!"},
        {.name = "--causes", .argument = ON_ONE_CORE CAUSES("job")},
        {.name = "--causes --parallel, two cores",
         .argument = ON_TWO_CORES CAUSES("--parallel job")},
        {.name = "--flat --ranks --traffic",
         .argument = ON_ONE_CORE REPORT("--flat --ranks --traffic job")}};

    for (int i = 0; i < 8; i++)
        contenders[i].run = millions_a_second;
    contenders[4].run = twice_as_many;
    bench_seconds(
        "./halo job 1000 30e6 && ./halo unmeasured 1000 30e6 unmeasured && ./halo tenth 1000 3e6");
    bench_run("1,000 ranks, 30 million messages", "million messages a second", contenders, 8,
              ROUNDS);
    double memory = peak_mib(contenders[1].argument);
    bench_at_least("report, million a second", bench_median(&contenders[1]), 2);
    bench_at_most("report, MiB", memory, 200);
    bench_at_most("memory / that for a tenth of the messages", memory / peak_mib(REPORT("tenth")),
                  1.1);
    bench_at_least("two cores / one", bench_median(&contenders[2]) / bench_median(&contenders[1]),
                   1.6);
    memory = peak_mib(contenders[5].argument);
    bench_at_most("--causes, MiB", memory, 200);
    bench_at_most("memory / that for a tenth of the messages", memory / peak_mib(CAUSES("tenth")),
                  1.1);
    bench_seconds("rm -r job unmeasured tenth");
}

static void ten_thousand_ranks(void)
{
    static struct contender contenders[] = {
        {.name = "cat (the floor)", .argument = ON_ONE_CORE "cat job/* >/dev/null"},
        {.name = "report", .argument = ON_ONE_CORE REPORT("job")},
        {.name = "report --parallel, two cores", .argument = ON_TWO_CORES REPORT("--parallel job")},
        {.name = "compensate", .argument = ON_ONE_CORE COMPENSATE("job")},
        {.name = "compensate --parallel, two cores",
         .argument = ON_TWO_CORES COMPENSATE("--parallel job")}};

    for (int i = 0; i < 5; i++)
        contenders[i].run = millions_a_second;
    bench_seconds("./halo job 10000 30e6");
    bench_run("10,000 ranks, 30 million messages", "million messages a second", contenders, 5,
              ROUNDS);
    bench_at_least("report, million a second", bench_median(&contenders[1]), 1.5);
    bench_at_most("report, MiB", peak_mib(contenders[1].argument), 1024);
    bench_at_least("report, two cores / one",
                   bench_median(&contenders[2]) / bench_median(&contenders[1]), 1.6);
    bench_at_most("--causes, MiB", peak_mib(CAUSES("job")), 1024);
    bench_at_least("compensate, million a second", bench_median(&contenders[3]), 0.7);
    bench_at_most("compensate, MiB", peak_mib(contenders[3].argument), 1024);
    bench_at_least("compensate, two cores / one",
                   bench_median(&contenders[4]) / bench_median(&contenders[3]), 1.6);
}

int main(void)
{
    thousand_ranks();
    ten_thousand_ranks();
    return bench_status();
}
