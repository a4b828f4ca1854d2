/* Which regions read counters. No malloc. */
#pragma once

#include "timing/registry.h"

/* Whether there are events, and something that would show them. */
bool coverage_is_on(void);

bool coverage_includes(const struct region *region);

/* Whether an adapter's regions may read. They then need their names at once, and whole frames. */
bool coverage_includes_adapters(void);

/* At exit: says so if this process's regions were to read counters, and none has. */
void coverage_finish(void);
