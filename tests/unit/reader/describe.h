/* Turns a trace's events into text that a test can compare.
 *
 * Ownership: the caller closes the trace. The text is static, and lasts until the next call.
 * Threads: one. */
#pragma once

#include "format/reader.h"
#include "support/test.h"
#include "support/traces.h"

/* Opens the folder "trace". */
struct trace *open_trace(void);

/* The cursor's next events, as in "10 begin a; 20 end a". Valid until the next call. */
const char *describe_events(const struct trace *trace, struct trace_cursor *cursor);

/* Of the folder "trace", merged. */
const char *describe_trace(void);
