/* Takes a recording's own costs off its times, in one pass in time order: every event that another
 * waits for has been moved by then. */
#pragma once

#include "analysis/compensate/lane.h"
#include "format/reader.h"

/* Writes a new trace into `folder`, which exists. Times are ns, and a lane is a thread. A failure
 * is logged. */
int compensate_trace(struct trace *trace, const char *folder, bool lower, struct outcome *outcome);
