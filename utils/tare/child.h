/* The process that runs the command of `tare stat` or `tare record`. It is forked early, and
 * waits with its exec until the counters are attached to it. It gets the signals that are sent
 * to tare, and tare ends as it has ended.
 *
 * Ownership: the caller has the struct. What child_prepare acquires is released by child_cancel,
 * or by the child_wait that sees the end.
 * Threads: tare's main thread only. Any other thread must block all signals. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "signal_forwarder.h"

/* A deadline that is never reached, and to which an interval can be added without overflow. */
#define NO_DEADLINE (UINT64_MAX / 2)

/* The signals by which a terminal, a user or a batch system asks a process to end. */
#define ENDING_SIGNALS SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU

struct child {
    pid_t pid;        /* 0 if there is no command, and then a signal ends the wait */
    int start_socket; /* a byte through it lets the child exec; closing it makes the child exit */
    int terminal;     /* see terminal.h */
    int status;       /* from waitpid */
    uint64_t released, ended; /* on CLOCK_MONOTONIC */
    sigset_t signals;         /* those that child_wait takes */
    struct signal_forwarder forwarder;
};

/* Forks a process that waits for child_release. It inherits the environment as it is now.
 * `command` is the tail of main's arguments. From here on, signals wait for child_wait. */
int child_prepare(struct child *child, char **command);

/* Instead of child_release: ends the process before it has run the command. */
void child_cancel(struct child *child);

/* Returns false if the command cannot be run. The process then ends, and is still waited for. */
bool child_release(struct child *child);

/* Forwards signals until the process ends, or until `deadline` on CLOCK_MONOTONIC. Returns whether
 * it has ended. */
bool child_wait(struct child *child, uint64_t deadline);

/* Its exit status. If a signal ended it, the same one ends this process. */
int child_status(const struct child *child);

/* The first of the moments `deadline` + n * `interval` that has yet to come. */
uint64_t next_deadline(uint64_t deadline, uint64_t interval);
