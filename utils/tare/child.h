/* The command of `tare stat` and `tare record`. It gets their signals, and they its status. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "relay.h"

/* From a terminal, a user or a batch system. */
#define ENDING_SIGNALS SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU

struct child {
    pid_t pid; /* 0 if there is no command, and then a signal ends the wait */
    int gate, terminal, status;
    uint64_t released, ended; /* on CLOCK_MONOTONIC */
    sigset_t signals;
    struct relay relay;
};

/* Forks a process that waits for child_release. It inherits the environment as it is now.
 * `command` is the tail of main's arguments. From here on, signals wait for child_wait. */
int child_prepare(struct child *child, char **command);
void child_cancel(struct child *child);

/* Returns false if the command cannot be run. The process then ends, and is still waited for. */
bool child_release(struct child *child);

/* Whether it has ended. `deadline` is on CLOCK_MONOTONIC. */
bool child_wait(struct child *child, uint64_t deadline);

/* Its exit status. If a signal ended it, the same one ends this process. */
int child_status(const struct child *child);

/* The first of the moments `deadline` + n * `interval` that has yet to come. */
uint64_t next_deadline(uint64_t deadline, uint64_t interval);
