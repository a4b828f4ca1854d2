/* A signal does not say whether it was sent to one process or to many. A witness is an idle process
 * that keeps every signal pending, so that tare can ask whether it got the same one. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct witness {
    pid_t pid;
    int socket;
};

/* All signals are blocked, and `command` is the tail of main's arguments. */
int witness_start(struct witness *witness, char **command, bool own_group);
void witness_end(struct witness *witness);

/* Whether it has this signal from the same sender. Each signal answers one question. */
bool witness_saw(const struct witness *witness, const siginfo_t *signal);

/* For a caller that is about to stop: sends it SIGCONT once `pid` is no longer stopped, until the
 * next call. A `pid` of 0 only ends that. */
void witness_wake_with(const struct witness *witness, pid_t pid);
