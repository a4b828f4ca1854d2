/* What sampling adds to the kernel of hydro.c, which keeps both cores busy. That is less than the
 * machine's speed changes in 10 ms, so a turn lasts only one period, and has one sample of each
 * thread. Medians then hide only the recorder's own work, which the dense contender's sum has. */
#include "bench/turns.h"

enum {
    TURN_MS = 5,
    ROUNDS = 4000
};

#define RECORD(options) "tare record -f --no-openmp " options " --"

int main(void)
{
    enum {
        UNSAMPLED,
        AGAIN,
        SAMPLED,
        PERF,
        DENSE,
        COUNT
    };
    static const char *const prefixes[] = {
        RECORD("-o a --no-sample"), RECORD("-o b --no-sample"), RECORD("-o c"),
        "perf record -q -N -B -e cpu-clock -F 199 -o perf.data --", RECORD("-o d --sample=3980")};
    static struct contender contenders[] = {{.name = "--no-sample"},
                                            {.name = "the same again (the noise)"},
                                            {.name = "199 samples a second"},
                                            {.name = "perf record, at that rate"},
                                            {.name = "20 times as many"}};
    struct program programs[COUNT] = {0};
    long cells = cells_for(TURN_MS, 1);

    for (int i = 0; i < COUNT; i++) {
        snprintf(programs[i].command, sizeof programs->command, "%s ./hydro %ld 1", prefixes[i],
                 cells);
        contenders[i].run = take_turn;
        contenders[i].argument = &programs[i];
    }
    bench_run("One OpenMP step, with and without samples", "ms", contenders, COUNT, ROUNDS - 1);
    for (int i = 0; i < COUNT; i++)
        program_finish(&programs[i]);
    bench_excess(&contenders[AGAIN], &contenders[UNSAMPLED]);
    bench_excess(&contenders[PERF], &contenders[UNSAMPLED]);
    bench_at_most("percent that sampling adds",
                  bench_excess(&contenders[SAMPLED], &contenders[UNSAMPLED]), 0.5);
    bench_at_most("a twentieth of that, which is less noisy",
                  percent_added(&contenders[DENSE], &contenders[UNSAMPLED]) / 20, 0.5);
    return bench_status();
}
