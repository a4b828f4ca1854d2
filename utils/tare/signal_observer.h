/* A signal does not say whether it was sent to one process or to many. An observer is an idle
 * process that keeps every signal pending, so that tare can ask whether it got the same one. ps
 * shows it under the name "observer".
 *
 * Ownership: observer_end kills the process, waits for it and closes its socket.
 * Threads: one thread at a time. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct signal_observer {
    pid_t pid;
    int socket;
};

/* The caller has blocked all signals. `command` is the tail of main's arguments. */
int observer_start(struct signal_observer *observer, char **command, bool own_group);
void observer_end(struct signal_observer *observer);

/* Whether it has this signal from the same sender. The observer then drops that signal. */
bool observer_saw(const struct signal_observer *observer, const siginfo_t *signal);

/* For a caller that is about to stop: sends it SIGCONT once `pid` is no longer stopped, until the
 * next call. A `pid` of 0 only ends that. */
void observer_wake_parent_with(const struct signal_observer *observer, pid_t pid);
