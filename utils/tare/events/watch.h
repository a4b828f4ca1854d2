/* Reads any mix of events together, in as many sets as that takes. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "lookup.h"

struct reading {
    const struct named_event *event;
    long long value;
    int status;
    size_t group;
    int slot;
};

/* All zero is a watch with no events. */
struct watch {
    ARRAY(struct reading) readings;
    ARRAY(struct group) groups;
    uint64_t poll_ns; /* if not 0, how often it must be read to see each wrap */
};

/* `command` is the process that CPU events count, or 0. A failure is logged. */
int watch_start(struct watch *watch, const event_list *events, pid_t command);

/* An event that fails is logged once, and flagged. */
void watch_read(struct watch *watch, bool fresh);
void watch_end(struct watch *watch);
