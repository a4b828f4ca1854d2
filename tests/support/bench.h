/* Times the variants that a benchmark compares, its contenders, and prints figures beside their
 * targets. Contenders run in turn, round after round, so that a noisy machine disturbs all alike.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    BENCH_ROUNDS_MAX = 4001
};

struct contender {
    const char *name;
    double (*run)(void *argument); /* runs one round, and returns its cost */
    void *argument;
    double costs[BENCH_ROUNDS_MAX]; /* by round */
    int rounds;
};

double bench_now(void); /* ns */

/* Runs a warm-up and then the rounds, and prints each median with its quartiles. */
void bench_run(const char *title, const char *unit, struct contender *contenders, size_t count,
               int rounds);

double bench_median(const struct contender *contender);

/* The median of the rounds' ratios, less one, in percent. Prints it with its 95% confidence
 * interval. */
double bench_excess(const struct contender *contender, const struct contender *base);

/* As a contender's `run`, for a shell command: the number that it prints, or its seconds. A failure
 * ends the benchmark. */
double bench_printed(void *command);
double bench_seconds(void *command);
double bench_peak_mib(const char *command);

/* Print a figure beside its target. */
void bench_at_most(const char *what, double figure, double target);
void bench_at_least(const char *what, double figure, double target);

/* What main returns: 1 if a target was missed. */
int bench_status(void);
