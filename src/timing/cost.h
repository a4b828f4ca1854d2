/* What the probes cost on this machine, now. */
#pragma once

#include "timing/thread.h"

/* Times real probes on a scratch thread that takes the same lane as `like`. The caller is
 * sheltered. Takes some microseconds. */
struct trace_cost cost_measure(const struct thread *like, bool fenced);
