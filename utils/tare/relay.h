/* Gives the command each signal that it would have had in tare's place, once.
 *
 * The command stays in tare's process group, so what is sent to the group or to every process of a
 * job reaches it by itself. Two witnesses, one in the group and one outside, tell those signals
 * from the ones that only tare got. The caller keeps all signals blocked. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "witness.h"

struct held_signal {
    siginfo_t info;
    uint64_t due;
    bool to_group;
};

struct relay {
    pid_t command;
    struct witness inside, outside;
    ARRAY(struct held_signal) held; /* the oldest first */
};

int relay_start(struct relay *relay, pid_t pid, char **command);
void relay_end(struct relay *relay);

/* Takes any signal that tare has received. */
void relay_hold(struct relay *relay, const siginfo_t *info);

/* Passes on those whose time has come. Returns when the next one's does, or UINT64_MAX. */
uint64_t relay_pass_on(struct relay *relay);

/* Stops tare as the command has stopped, so that a shell sees it, until either is continued. */
void relay_stop(const struct relay *relay, int signal);

/* Gives this process the signal's default action now, and returns if it lives on. */
void raise_by_default(int signal);
