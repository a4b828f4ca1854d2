/* The life of a thread's counters around readings.h. */
#pragma once

#include "timing/readings.h"

/* Loads libtare-counters if regions are to read any, so that no probe has to. */
void counting_load(void);

bool counting_prepare_slowly(struct thread *thread, struct usage *usage);

HOT bool counting_is_prepared(const struct thread *thread, const struct usage *usage)
{
    return MOSTLY(usage->counts && readings_have_room(thread->readings));
}

/* Before a begin of a region that is covered. False if it cannot read. */
HOT bool counting_prepare(struct thread *thread, struct usage *usage)
{
    return counting_is_prepared(thread, usage) || counting_prepare_slowly(thread, usage);
}

/* Without the lock, which a fork takes after that of the counters. Accepts NULL. */
void counting_close(struct thread_counters *open);

/* The rest is for a caller that holds the lock. */

/* How many counters regions read; 0 until the first has. */
size_t counting_describe(const struct trace_counter **counters);

/* Adds the thread's counts to those of their regions. */
void counting_hand_in(const struct thread *thread);

/* In the child of a fork: for each of the parent's threads, and then once. */
void counting_forget(struct thread *thread);
void counting_restart(void);
