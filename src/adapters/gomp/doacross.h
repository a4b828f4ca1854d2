/* Records the wait of a doacross loop for an earlier iteration. OMPT reports only the end of that
 * wait, so this serves every runtime.
 *
 * Ownership: it allocates nothing.
 * Threads: each thread has a count of its own. */
#pragma once

#include "base/hot.h"

/* The most loops in any doacross nest that this thread has started. */
extern __attribute__((visibility("hidden"))) THREAD_LOCAL unsigned doacross_loops;
