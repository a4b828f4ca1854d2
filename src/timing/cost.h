/* Measures what a probe costs on this machine at this moment, and how fast the core runs. Costs are
 * in milliticks, which are thousandths of a tick.
 *
 * Ownership: it allocates nothing.
 * Threads: any, with signals blocked, as under the lock or on the spare stack. */
#pragma once

#include "timing/thread.h"

/* Times real probes on a scratch thread that has the same mode as `like`, or PROBE_FENCED. Takes
 * some microseconds. */
struct trace_cost cost_measure(const struct thread *like, bool fenced);

/* The cost of one addition among independent ones. Unlike a read of the clock, it takes much longer
 * while another thread shares the core. */
uint32_t cost_of_addition(void);

/* The same for an addition that needs the one before. */
uint32_t cost_of_cycle(void);
