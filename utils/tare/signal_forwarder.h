/* Gives the command each signal that it would have had if it ran without tare, exactly once.
 *
 * The command stays in tare's process group, so what is sent to the group, or to every process
 * of a job, reaches it by itself. Only a signal that tare alone got must be forwarded. Two
 * observers tell the cases apart: one inside the group, and one outside it.
 *
 * Ownership: forwarder_end ends the observers and frees the queue.
 * Threads: one thread at a time. The caller keeps all signals blocked. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "signal_observer.h"

struct delayed_signal {
    siginfo_t info;
    uint64_t due;  /* on CLOCK_MONOTONIC */
    bool to_group; /* it was sent to tare's whole process group */
};

struct signal_forwarder {
    pid_t command;
    struct signal_observer inside, outside;
    ARRAY(struct delayed_signal) queue; /* the oldest first */
};

/* `pid` runs `command`, which is the tail of main's arguments. */
int forwarder_start(struct signal_forwarder *forwarder, pid_t pid, char **command);
void forwarder_end(struct signal_forwarder *forwarder);

/* Queues a signal that tare has received, unless it is meant for tare itself. */
void forwarder_add(struct signal_forwarder *forwarder, const siginfo_t *info);

/* Forwards the signals that are due. Returns the time of the next one, or UINT64_MAX. */
uint64_t forwarder_send_due(struct signal_forwarder *forwarder);

/* Stops tare as the command has stopped, so that a shell sees it, until either is continued. */
void forwarder_stop_self(const struct signal_forwarder *forwarder, int signal);

/* Gives this process the signal's default action now, and returns if it lives on. */
void raise_by_default(int signal);
