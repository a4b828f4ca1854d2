/* A watch reads any mix of events together. It sorts them into as many groups as that takes:
 * sets of tare's sources, event sets of PAPI, and software events of the kernel.
 *
 * Ownership: a watch points into its list of events, which must outlive it. watch_end frees the
 * rest, also after a failure of watch_start.
 * Threads: one thread at a time. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "list.h"

struct watched_event {
    const struct named_event *event;
    long long value;    /* of the latest read: the rise since the start, or a gauge's value */
    int status;         /* enum tare_status */
    size_t group;       /* an index of the watch's groups */
    int slot;           /* an index of that group's values */
    bool in_total;      /* see totals.h */
    double microjoules; /* of a power meter */
};

/* All zero is a watch with no events. */
struct watch {
    ARRAY(struct watched_event) readings;
    ARRAY(struct event_group) groups;
    uint64_t poll_ns; /* if not 0, how often it must be read to see each wrap */
    uint64_t read_ns; /* when the last fresh read, or the baseline, began */
};

/* For a command whose reads are all fresh, where a sampler's thread would only cost time. Call it
 * once the child has its environment. */
void watch_without_sampler(void);

/* `command` is the process that CPU events count, or 0. A glob's events that cannot be read are
 * left out, so long as it has any that can. A failure is logged. */
int watch_start(struct watch *watch, const event_list *events, pid_t command);

/* An event that fails is logged once, and flagged. */
void watch_read(struct watch *watch, bool fresh);
void watch_end(struct watch *watch);
