/* The one lock of the timing state, for everything that is not the hot path. */
#pragma once

#include "base/hot.h"
#include "base/spare_stack.h"

/* Shelters the thread while it is held, so a signal handler may take it. A thread may take it
 * again, as it does when the program instruments a function that tare calls. */
void process_lock(void);
void process_unlock(void);

/* Runs `work` with the lock held, as tare_on_spare_stack does. This is how a probe takes the lock.
 */
bool process_run_locked(void (*work)(void *), void *argument);
