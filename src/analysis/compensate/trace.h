/* Takes a recording's own costs off its times, in three readings: for the edges, to move the
 * events, and to write them. */
#pragma once

#include "analysis/compensate/engine.h"
#include "analysis/compensate/estimate.h"

/* Every partition calls it, and writes its files of a new trace into `folder`, which exists or is
 * NULL. The root gets the estimate and the outcome, in which times are ns, and a lane is a thread.
 * A failure is logged. */
int compensate_trace(struct trace *trace, const char *folder, bool lower, struct outcome *outcome,
                     struct estimate *estimate);
