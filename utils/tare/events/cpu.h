/* Events that are not tare's own: those of PAPI, such as the processor's counters, and the
 * kernel's software events. They are counted for a command and its children. Failures are
 * logged.
 *
 * Ownership: PAPI's event sets stay until the process ends.
 * Threads: tare's main thread only. */
#pragma once

#include <sys/types.h>

#include "events/lookup.h"

/* -ENOENT, silently, for a name that PAPI does not know. Its `code` is its component. */
int cpu_describe(const char *name, struct named_event *event);

/* Returns one of PAPI's event sets, for the component of `event`. */
int cpu_create(const struct named_event *event, pid_t command);

/* Returns the event's index in the values of cpu_read. */
int cpu_add(int set, const struct named_event *event);

int cpu_start(int set);
int cpu_read(int set, long long *values);

/* Whether it counts a process, and not the node. */
bool cpu_is_per_process(const struct named_event *event);
