/* What libtare does when it is loaded, at a fork, at a thread's exit and at the process's exit.
 *
 * Ownership: a thread that is watched gives up its state when it exits.
 * Threads: any, and signal handlers. */
#pragma once

#include "timing/thread.h"

/* Makes the clock usable. Cheap after the first call. */
void process_start(void);

/* Arranges for thread_detach when the calling thread exits. */
bool process_watch_thread(struct thread *thread);

/* Whether the running program may ask for a region's totals by its name, as through PAPI. If not,
 * they are worked out from the trace. */
bool totals_are_wanted(void);
