/* The life of the process and of its threads: load, fork, thread exit and exit. */
#pragma once

#include "timing/thread.h"

/* Makes the clock usable. Cheap after the first call. */
void process_start(void);

/* Arranges for thread_detach when the calling thread exits. */
bool process_watch_thread(struct thread *thread);

/* Whether the running program may ask for a region's totals by its name, as through PAPI. If not,
 * they are worked out from the trace. */
bool totals_are_wanted(void);
