/* Remembers the runtime of each binary, in a process whose libtare is of another build. There are
 * no sites then, but each call must still reach its runtime, and quickly.
 *
 * Ownership: it has a static table.
 * Threads: any thread may call it. Only a binary's first call takes a lock, which is the
 * loader's. */
#pragma once

#include <stdint.h>

/* The note that a site at `address` would have. */
uint32_t untraced_note(uintptr_t address);

/* After a dlclose. */
void untraced_forget_unloaded(void);
