/* The one lock of the counters, for everything but reading them. A fork waits for it, so that
 * the child never finds it held.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread may take it, but not twice. Signals and cancellation are blocked while it
 * is held, so a signal handler never interrupts its holder. */
#pragma once

#include <stdint.h>

#include "base/signals.h"

struct saved_interruptions counters_lock(void);
void counters_unlock(const struct saved_interruptions *saved);

/* Holds the lock until the block ends. */
#define COUNTERS_LOCKED                                                                            \
    __attribute__((cleanup(counters_unlock), unused)) const struct saved_interruptions saved =     \
        counters_lock()

/* Lets go of the lock until counters_wake, or until a time of CLOCK_MONOTONIC if that is not 0. */
void counters_wait(uint64_t until_ns);
void counters_wake(void);

/* Rises in the child of each fork, where threads are gone and sockets are the parent's. */
extern unsigned counters_forks;
