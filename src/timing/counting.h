/* Opens, prepares and closes the counters that a thread's regions read. The reading itself is in
 * readings.h.
 *
 * Ownership: a thread's `readings` lie in its arena. The open counters are libtare-counters', until
 * counting_close.
 * Threads: each prepares its own. Its first counting_prepare calls malloc, and later ones do
 * not. */
#pragma once

#include "timing/readings.h"

/* Loads libtare-counters if regions are to read any, so that no probe has to. */
void counting_load(void);

bool counting_prepare_slowly(struct thread *thread, struct usage *usage);

HOT bool counting_is_prepared(const struct thread *thread, const struct usage *usage)
{
    return MOSTLY(usage->counts && readings_have_room(thread->readings));
}

/* Before the begin of a region that is to read counters. False if it cannot. */
HOT bool counting_prepare(struct thread *thread, struct usage *usage)
{
    return counting_is_prepared(thread, usage) || counting_prepare_slowly(thread, usage);
}

/* The caller must not hold the lock, since a fork takes the counters' lock first. Accepts NULL. */
void counting_close(struct thread_counters *open);

/* The rest is for a caller that holds the lock. */

/* How many counters regions read; 0 until the first has. */
size_t counting_describe(const struct trace_counter **counters);

/* Adds the thread's counts to those of their regions. */
void counting_add_to_regions(const struct thread *thread);

/* In the child of a fork: for each of the parent's threads, and then once. */
void counting_forget(struct thread *thread);
void counting_restart(void);
