/* Runs one command again and again, bare and traced. Each run has a process of its own, reads the
 * same input, and shows its messages only if it fails. */
#pragma once

#include <sys/types.h>

#include "analysis/compensate/estimate.h"
#include "base/array.h"

/* In ns, of the whole command. The estimate is NAN for a trace without events. */
struct pair {
    double bare;
    struct estimate traced;
};

/* The caller sets the first three, and the rest to zero. */
struct turns {
    char **command;
    ARRAY(char *) options; /* of `tare record` */
    const char *folder;    /* keeps the last trace; or NULL */

    char *scratch;     /* in place of that */
    int messages;      /* a file, for the standard error of the latest run */
    off_t input_start; /* negative if the input cannot be read again */
    struct pair *latest;
    size_t pairs;
};

/* Failures are logged. */
int turns_open(struct turns *turns);

/* Returns -EINTR once a signal has asked this process to end, and -EINVAL for a wrong option. */
int turns_take_pair(struct turns *turns, struct pair *pair);

void turns_close(struct turns *turns);
