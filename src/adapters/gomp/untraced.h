/* With a libtare of another build there are no sites, but each call must still reach its runtime,
 * and quickly. So the runtime of each binary is kept here. */
#pragma once

#include "adapters/gomp/call.h"

/* The note that a site at `address` would have. */
uint32_t untraced_note(uintptr_t address);

/* After a dlclose. */
void untraced_forget_unloaded(void);
