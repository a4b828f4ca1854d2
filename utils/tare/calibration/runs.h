/* Runs one command again and again, in pairs of a bare run (without tare) and a traced one. Each
 * run has a process of its own, reads the same input, and shows its messages only if it fails.
 *
 * Ownership: the caller has the command and the options. runs_close releases the rest, also
 * after a failure of runs_open, and removes the scratch folder.
 * Threads: tare's main thread only. It sets signal handlers. */
#pragma once

#include <sys/types.h>

#include "analysis/compensate/estimate.h"
#include "base/array.h"

/* In ns, of the whole command. The estimate is NAN for a trace without events. */
struct timed_pair {
    double bare;
    struct estimate traced;
};

/* The caller sets the first three, and the rest to zero. */
struct calibration_runs {
    char **command;
    ARRAY(char *) options; /* of `tare record` */
    const char *folder;    /* keeps the last trace; or NULL */

    char *scratch;             /* a temporary folder, if `folder` is NULL */
    int messages;              /* a file, for the standard error of the latest run */
    off_t input_start;         /* negative if the input cannot be read again */
    struct timed_pair *latest; /* in shared memory, where the child processes fill it */
    size_t pairs;              /* so far */
};

/* Failures are logged. */
int runs_open(struct calibration_runs *runs);

/* Returns -EINTR once a signal has asked this process to end, and -EINVAL for a wrong option. */
int runs_take_pair(struct calibration_runs *runs, struct timed_pair *pair);

void runs_close(struct calibration_runs *runs);
