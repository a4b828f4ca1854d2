/* The process's one background thread, which reads the counters of all sampled sets. */
#pragma once

#include "counters/meter.h"

extern struct meter sampler_meter;

/* These four need the lock. A set joins when it starts, on the thread that it measures. */
int sampler_join(uint64_t period_ns);
void sampler_leave(void);
void sampler_read_now(void);
int sampler_revive(void); /* in the child of a fork */

/* Ends the thread if no set is left. The caller does not hold the lock. */
void sampler_retire(void);

/* Neither needs the lock or makes a system call. */
bool sampler_is_alive(void);
bool sampler_is_overdue(void);
