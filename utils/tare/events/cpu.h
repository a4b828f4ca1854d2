/* PAPI's own events, counted for a command and its children. Failures are logged. */
#pragma once

#include <sys/types.h>

#include "events/lookup.h"

/* -ENOENT, silently, for a name that PAPI does not know. Its `code` is its component. */
int cpu_describe(const char *name, struct named_event *event);

/* Returns a set for the component of `event`. */
int cpu_create(const struct named_event *event, pid_t command);
int cpu_add(int set, const struct named_event *event);
int cpu_start(int set);
int cpu_read(int set, long long *values);

/* Whether it counts a process, and not the node. */
bool cpu_is_per_process(const struct named_event *event);
