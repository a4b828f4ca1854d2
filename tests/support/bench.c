#include "support/bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static bool missed;

double bench_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int by_cost(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quartile(const struct contender *contender, int which)
{
    double sorted[BENCH_ROUNDS_MAX];

    memcpy(sorted, contender->costs, sizeof sorted);
    qsort(sorted, contender->rounds, sizeof *sorted, by_cost);
    return sorted[(contender->rounds - 1) * which / 4];
}

double bench_median(const struct contender *contender)
{
    return quartile(contender, 2);
}

void bench_run(const char *title, const char *unit, struct contender *contenders, size_t count,
               int rounds)
{
    for (int round = -1; round < rounds && round < BENCH_ROUNDS_MAX; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            /* The order rotates, so that no contender always goes first. */
            struct contender *contender = &contenders[(turn + round + 1) % count];
            double cost = contender->run(contender->argument);
            if (round >= 0) /* the one before is the warm-up */
                contender->costs[round] = cost;
            contender->rounds = round + 1;
        }
    }
    printf("\n%s (%s; median and quartiles of %d rounds)\n", title, unit, contenders->rounds);
    for (size_t i = 0; i < count; i++)
        printf("  %-44s %12.2f  [%.2f, %.2f]\n", contenders[i].name, bench_median(&contenders[i]),
               quartile(&contenders[i], 1), quartile(&contenders[i], 3));
    fflush(stdout);
}

double bench_excess(const struct contender *contender, const struct contender *base)
{
    double excess[BENCH_ROUNDS_MAX];
    int count = contender->rounds, outside = (int)((count - 1.96 * sqrt(count)) / 2);

    for (int i = 0; i < count; i++)
        excess[i] = 100 * (contender->costs[i] / base->costs[i] - 1);
    qsort(excess, count, sizeof *excess, by_cost);
    outside = outside > 0 ? outside - 1 : 0;
    printf("  %-44s %+11.2f%%  95%%: [%+.2f, %+.2f]\n", contender->name, excess[count / 2],
           excess[outside], excess[count - 1 - outside]);
    return excess[count / 2];
}

static __attribute__((noreturn)) void give_up(const char *command)
{
    fprintf(stderr, "'%s' failed\n", command);
    exit(2);
}

double bench_printed(void *command)
{
    FILE *output = popen(command, "r");
    char line[256] = "", *end;

    while (output && fgets(line, sizeof line, output))
        continue;
    double figure = strtod(line, &end);
    if (!output || pclose(output) != 0 || end == line)
        give_up(command);
    return figure;
}

double bench_peak_mib(const char *command)
{
    struct rusage usage;
    int status;
    pid_t pid = fork();

    if (pid == 0)
        _exit(execl("/bin/sh", "sh", "-c", command, NULL));
    if (wait4(pid, &status, 0, &usage) < 0 || status != 0)
        give_up(command);
    return (double)usage.ru_maxrss / 1024;
}

double bench_seconds(void *command)
{
    double start = bench_now();

    bench_peak_mib(command);
    return (bench_now() - start) / 1e9;
}

static void judge(const char *what, double figure, const char *bound, double target, bool met)
{
    printf("  %-44s %12.3f  %s: %s %g\n", what, figure, met ? "met" : "MISSED", bound, target);
    fflush(stdout);
    missed |= !met;
}

void bench_at_most(const char *what, double figure, double target)
{
    judge(what, figure, "at most", target, figure <= target);
}

void bench_at_least(const char *what, double figure, double target)
{
    judge(what, figure, "at least", target, figure >= target);
}

int bench_status(void)
{
    return missed;
}
