/* The edges of MPI: one for each send, receive, probe and member of a collective. They come as soon
 * as they are known, in no fixed order, and are the same for any number of partitions. Memory
 * follows the ranks and the operations that are in flight. matching.h shows how they are made.
 *
 * Ownership: messages_read frees all that it allocates before it returns.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/edges/edge.h"

/* Each event of these types has a number in its thread. */
#define NUMBERED_TYPES (MESSAGE_TYPES | TRACE_TYPE(TRACE_CALLS))

/* What the messages prove about time, whatever the clocks say. */
struct order_consumer {
    void *context;
    void (*ordered)(void *context, struct point earlier, struct point later);
    void (*together)(void *context, struct point a, struct point b); /* likely at the same time */
};

/* Of all partitions. */
struct message_counts {
    uint64_t messages;
    uint64_t unmatched; /* of those, with only one end in the trace */
    uint64_t outside;   /* of those, with the other end in another job */
    uint64_t collectives;
    uint64_t incomplete; /* of those, with only some members in the trace */
};

/* Every partition calls it. `clocks` has one for each process. A failure is logged. */
int messages_read(struct trace *trace, const struct trace_clock *clocks,
                  const struct edge_consumer *consumer, const struct order_consumer *order,
                  struct message_counts *counts);

/* Whether it names a call that may wait for other ranks, and is only a region. */
bool messages_lack_edges(const struct trace_name *name);

void messages_log_notices(const struct trace *trace, const struct message_counts *counts);
