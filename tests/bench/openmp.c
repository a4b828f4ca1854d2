/* What tracing adds to the kernel of hydro.c, at the step times of LULESH's sizes 30 and 10. */
#include "bench/turns.h"

enum {
    TURN_MS = 27,
    ROUNDS = 400
};

static void compare(const char *title, double step_ms, double target, bool with_budgets)
{
    enum {
        PLAIN,
        EMPTY,
        TARE,
        LTTNG,
        BUDGET,
        SUMMARY,
        COUNT
    };
    static const char *const prefixes[] = {
        "",
        "OMP_TOOL_LIBRARIES=./empty.so",
        "tare record -f -o trace -e 'net:lo:?x_bytes,numa:node0:numa_hit' --",
        "OMP_TOOL_LIBRARIES=./lttng.so ./in-lttng",
        "tare record -f -o budget --budget 5% --",
        "tare record -f -o summary --summary --"};
    static struct contender contenders[] = {{.name = "untraced"},
                                            {.name = "empty callbacks (the floor)"},
                                            {.name = "tare, with 3 real sysfs counters"},
                                            {.name = "the same callbacks on LTTng-UST"},
                                            {.name = "tare --budget 5%"},
                                            {.name = "tare --summary"}};
    struct program programs[COUNT] = {0};
    int count = with_budgets ? COUNT : BUDGET, steps = (int)(TURN_MS / step_ms);
    long cells = cells_for(step_ms, steps);

    for (int i = 0; i < count; i++) {
        snprintf(programs[i].command, sizeof programs->command, "%s ./hydro %ld %d", prefixes[i],
                 cells, steps);
        contenders[i].run = take_turn;
        contenders[i].argument = &programs[i];
    }
    bench_run(title, "ms", contenders, count, ROUNDS - 1);
    for (int i = 0; i < count; i++)
        program_finish(&programs[i]);
    percent_added(&contenders[EMPTY], &contenders[PLAIN]);
    percent_added(&contenders[LTTNG], &contenders[PLAIN]);
    bench_at_most("percent that tare adds", percent_added(&contenders[TARE], &contenders[PLAIN]),
                  target);
    for (int i = BUDGET; i < count; i++)
        bench_at_most("percent that it adds", percent_added(&contenders[i], &contenders[PLAIN]), 5);
    bench_at_most(
        "parallel regions lost",
        500.0 * (steps * programs[TARE].turns + 1) -
            bench_printed(
                "tare report --csv --openmp trace | awk -F, '{ sum += $2 } END { print sum }'"),
        0);
}

int main(void)
{
    compare("500 parallel regions in 27 ms, as in LULESH at size 30", 27, 1.5, false);
    compare("500 parallel regions in 1.5 ms, as in LULESH at size 10", 1.5, 12, true);
    return bench_status();
}
