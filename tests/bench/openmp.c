/* What tracing adds to the kernel of hydro.c, at the step times of LULESH's sizes 30 and 10. */
#include <stdio.h>

#include "support/bench.h"

static long cells_for(double step_ms, int steps)
{
    double cells = 10000;
    char command[64];

    for (int attempt = 0; attempt < 6; attempt++) {
        double quickest = 1e9;
        snprintf(command, sizeof command, "./hydro %ld %d", (long)cells, steps);
        for (int i = 0; i < 3; i++) {
            double ms = bench_printed(command);
            quickest = ms < quickest ? ms : quickest;
        }
        cells *= step_ms / quickest;
    }
    return (long)cells;
}

static void compare(const char *title, double step_ms, double target)
{
    enum {
        PLAIN,
        EMPTY,
        TARE,
        LTTNG,
        COUNT
    };
    static const char *const prefixes[] = {
        "", "OMP_TOOL_LIBRARIES=./empty.so",
        "tare record -f -o trace -e 'net:lo:?x_bytes,numa:node0:numa_hit' --",
        "OMP_TOOL_LIBRARIES=./lttng.so ./in-lttng"};
    static struct contender contenders[] = {{.name = "untraced"},
                                            {.name = "empty callbacks (the floor)"},
                                            {.name = "tare, with 3 real sysfs counters"},
                                            {.name = "the same callbacks on LTTng-UST"}};
    char commands[COUNT][160];
    int steps = (int)(150 / step_ms);
    long cells = cells_for(step_ms, steps);

    for (int i = 0; i < COUNT; i++) {
        snprintf(commands[i], sizeof *commands, "%s ./hydro %ld %d", prefixes[i], cells, steps);
        contenders[i].run = bench_printed;
        contenders[i].argument = commands[i];
    }
    bench_run(title, "ms", contenders, COUNT, 101);
    bench_excess(&contenders[EMPTY], &contenders[PLAIN]);
    bench_excess(&contenders[LTTNG], &contenders[PLAIN]);
    bench_at_most("percent that tare adds", bench_excess(&contenders[TARE], &contenders[PLAIN]),
                  target);
    bench_at_most(
        "parallel regions lost",
        500.0 * (steps + 1) -
            bench_printed(
                "tare report --csv --openmp trace | awk -F, '{ sum += $2 } END { print sum }'"),
        0);
}

int main(void)
{
    compare("One OpenMP step at the size-30 rate", 27, 2);
    compare("One OpenMP step at the size-10 rate", 1.5, 5);
    return bench_status();
}
