/* The one lock of the timing state, for everything that is not the hot path. */
#pragma once

#include "base/signals.h"

/* Shelters the thread while it is held, so a signal handler may take it. A thread may take it
 * again, as it does when the program instruments a function that tare calls. */
void process_lock(void);
void process_unlock(void);

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
