/* What tracing adds to the kernel of hydro.c, at the step times of LULESH's sizes 30 and 10.
 *
 * A few percent are lost in the noise between whole runs. So all contenders stay alive, and take
 * turns of 27 ms while the others are stopped. */
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/bench.h"

enum {
    TURN_MS = 27,
    ROUNDS = 400,
    TURNS_OF_A_PROCESS = 50
};

struct program {
    char command[192];
    FILE *in, *out;
    pid_t group;
    int turns;
};

static void require(bool condition, const struct program *program)
{
    if (!condition) {
        fprintf(stderr, "'%s' failed\n", program->command);
        exit(2);
    }
}

static void start(struct program *program)
{
    int in[2], out[2];

    require(!pipe2(in, O_CLOEXEC) && !pipe2(out, O_CLOEXEC), program);
    if (!(program->group = fork())) {
        setpgid(0, 0);
        dup2(in[0], STDIN_FILENO);
        dup2(out[1], STDOUT_FILENO);
        _exit(execl("/bin/sh", "sh", "-c", program->command, NULL));
    }
    close(in[0]);
    close(out[1]);
    program->in = fdopen(in[1], "w");
    program->out = fdopen(out[0], "r");
    program->turns = 0;
}

static void finish(struct program *program)
{
    int status;

    kill(-program->group, SIGCONT);
    fclose(program->in);
    fclose(program->out);
    require(waitpid(program->group, &status, 0) > 0 && !status, program);
    program->group = 0;
}

/* New processes from time to time, since each has its own luck with memory. */
static double take_turn(void *argument)
{
    struct program *program = argument;
    char line[64];

    if (program->group && program->turns == TURNS_OF_A_PROCESS)
        finish(program);
    if (!program->group)
        start(program);
    kill(-program->group, SIGCONT);
    require(fputc('\n', program->in) != EOF && !fflush(program->in) &&
                fgets(line, sizeof line, program->out),
            program);
    kill(-program->group, SIGSTOP);
    program->turns++;
    return strtod(line, NULL);
}

/* By the sums, since a median would hide the turns in which a chunk is changed. */
static double percent_added(const struct contender *contender, const struct contender *base)
{
    double own = 0, plain = 0, squares = 0;

    for (int i = 0; i < base->rounds; i++) {
        own += contender->costs[i];
        plain += base->costs[i];
    }
    for (int i = 0; i < base->rounds; i++)
        squares += pow(contender->costs[i] - own / plain * base->costs[i], 2);
    printf("  %-44s %+11.2f%%  95%%: +/- %.2f\n", contender->name, 100 * (own / plain - 1),
           196 * sqrt(squares) / plain);
    return 100 * (own / plain - 1);
}

static long cells_for(double step_ms, int steps)
{
    double cells = 10000;
    char command[128];

    for (int attempt = 0; attempt < 6; attempt++) {
        snprintf(command, sizeof command,
                 "yes '' | head -n 15 | ./hydro %ld %d | sort -n | sed -n 8p", (long)cells, steps);
        cells *= step_ms / bench_printed(command);
    }
    return (long)cells;
}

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
        finish(&programs[i]);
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
    compare("One OpenMP step at the size-30 rate", 27, 1.5, false);
    compare("One OpenMP step at the size-10 rate", 1.5, 12, true);
    return bench_status();
}
