/* The one lock of the timing state, for everything that is not the hot path.
 *
 * Ownership: it allocates nothing.
 * Threads: any, and signal handlers, since its holder has signals and cancellation blocked. */
#pragma once

#include "base/hot.h"
#include "base/spare_stack.h"

/* A thread may take it again while it holds it, as it does when the program instruments a function
 * that tare calls. */
void process_lock(void);
void process_unlock(void);

/* Runs `work` on the spare stack with the lock held; false as for tare_on_spare_stack. This is how
 * a probe takes the lock. */
bool process_run_locked(void (*work)(void *), void *argument);
