/* Compares several ways to run hydro.c, whose differences of a few percent would be lost in the
 * noise between whole runs. All of them stay alive, and each takes a short turn while the others
 * are stopped.
 *
 * Ownership: a program's processes start at its first turn, and run until program_finish. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "support/bench.h"

/* The caller sets `command`, and the rest to zero. */
struct program {
    char command[192];
    FILE *in, *out;
    pid_t group;
    int turns;
};

/* As a contender's `run`, for a program. */
double take_turn(void *argument);
void program_finish(struct program *program);

/* By the sums, since a median would hide the turns with rare work. It is printed with its 95%
 * confidence interval. */
double percent_added(const struct contender *contender, const struct contender *base);

/* The size at which a step of ./hydro takes so long. */
long cells_for(double step_ms, int steps);
