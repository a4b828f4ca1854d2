/* Aligns the clocks of a trace's nodes by what its messages prove: none arrives before it is sent.
 * The first two functions return whether they have changed the trace's times, which the exchange
 * then lacks. */
#pragma once

#include "analysis/messages.h"

/* Finds each node's offset and drift, unless the trace holds measurements of them. */
bool clocks_estimate(const struct exchange *exchange, struct trace *trace);

/* Where a message still arrives before it is sent, moves whole nodes by the least that prevents it.
 */
bool clocks_keep_order(const struct exchange *exchange, struct trace *trace);

/* Against the first rank's: by a measurement during the run, or in any way. */
bool clock_is_measured(const struct trace *trace, const struct trace_process *process);
bool clock_is_aligned(const struct trace *trace, const struct trace_process *process);

/* The ranks that only follow their real-time clocks. */
size_t clocks_count_unaligned(const struct trace *trace);
