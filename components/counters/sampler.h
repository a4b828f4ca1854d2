/* Under TARE_READ=sampled, one background thread reads the counters of all sets, and a set's
 * read only takes what that has stored.
 *
 * Ownership: the thread starts with the first running set, and ends when no set has an event
 * left.
 * Threads: each function says whether it needs the lock of lock.h, under which the thread reads. */
#pragma once

#include "counters/file_reader.h"

extern struct file_reader sampler_reader;

/* These four need the lock. A set is added when it starts, on the thread that it measures. */
int sampler_add_set(uint64_t period_ns);
void sampler_remove_set(void);
void sampler_read_now(void);

/* Starts the thread if there is none, as in the child of a fork, and keeps it off the caller's
 * processors. */
int sampler_ensure_thread(void);

/* Ends the thread if no set is left. The caller does not hold the lock. */
void sampler_end_if_unused(void);

/* Neither needs the lock or makes a system call. */
bool sampler_is_alive(void);
bool sampler_is_overdue(void); /* its last read was more than two periods ago */
