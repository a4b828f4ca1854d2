#include "support/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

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
            contender->costs[round < 0 ? 0 : round] = contender->run(contender->argument);
            contender->rounds = round + 1;
        }
    }
    printf("\n%s (%s; median and quartiles of %d rounds)\n", title, unit, contenders->rounds);
    for (size_t i = 0; i < count; i++)
        printf("  %-44s %12.2f  [%.2f, %.2f]\n", contenders[i].name, bench_median(&contenders[i]),
               quartile(&contenders[i], 1), quartile(&contenders[i], 3));
    fflush(stdout);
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
