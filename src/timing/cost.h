/* What the probes cost on this machine, now. */
#pragma once

#include "timing/thread.h"

/* Times real probes on a scratch thread that takes the same mode as `like`. The caller is
 * sheltered. Takes some microseconds. */
struct trace_cost cost_measure(const struct thread *like, bool fenced);

/* The milliticks of one addition among independent ones. Unlike a read of the clock, it takes much
 * longer while another thread shares the core. The caller is sheltered. */
uint32_t cost_of_addition(void);

/* The same for an addition that needs the one before. */
uint32_t cost_of_cycle(void);
