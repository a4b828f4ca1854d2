/* Aligns the clocks of a trace's nodes by what its messages prove: none arrives before it is sent.
 * Each function returns whether it has changed the trace's times, which the exchange then lacks. */
#pragma once

#include "analysis/messages.h"

/* Finds each node's offset and drift, unless the trace holds measurements of them. */
bool clocks_estimate(const struct exchange *exchange, struct trace *trace);

/* Where a message still arrives before it is sent, moves whole nodes by the least that prevents it.
 */
bool clocks_keep_order(const struct exchange *exchange, struct trace *trace);
