/* Decides which regions read counters, from the kinds and the names that the user has chosen.
 *
 * Ownership: it allocates nothing.
 * Threads: coverage_includes and coverage_finish need the lock. Any thread may call the others. */
#pragma once

#include "timing/registry.h"

/* Whether there are events, and something that would show them. */
bool coverage_is_on(void);

bool coverage_includes(const struct region *region);

/* Whether an adapter's regions may read counters. They then need their names during the run, and
 * cannot use the frames without totals of inline.h. */
bool coverage_includes_adapters(void);

/* At exit: says so if this process's regions were to read counters, and none has. */
void coverage_finish(void);
