/* Takes the cost of recording off the times of a trace. It reads the trace three times: to find
 * who waited for whom, to move the events, and to write them.
 *
 * Ownership: the caller owns the trace and the folder; all else is released before it returns.
 * Threads: one in each partition. */
#pragma once

#include "analysis/compensate/engine.h"
#include "analysis/compensate/estimate.h"

/* Every partition calls it, and writes its files of a new trace into `folder`, which exists or is
 * NULL. The root gets the estimate and the outcome, in which times are ns.
 * A failure is logged. */
int compensate_trace(struct trace *trace, const char *folder, bool lower,
                     struct compensation_outcome *outcome, struct estimate *estimate);
