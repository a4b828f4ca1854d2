/* Aligns the clocks of a trace's nodes by what its messages prove: none arrives before it is sent.
 * The trace stays as it is. Whoever compares times of different nodes gives cursors these clocks.
 *
 * Ownership: clocks_close releases all. The knots of `by_process` are those of `by_node`, and
 * clocks_align replaces them.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/edges/edge.h"

/* A process's clock against rank 0's. */
struct clock_facts {
    int64_t offset_ns;       /* by how much it was ahead */
    double drift;            /* and the fraction by which it was faster */
    uint64_t uncertainty_ns; /* 0 if that is not known */
    bool is_measured;        /* during the run, or it is the same clock */
    bool is_aligned;         /* in any way */
};

struct clocks {
    struct trace_clock *by_process; /* on which the earliest process starts at 0 */
    struct clock_facts *facts;
    int64_t end;      /* of the trace */
    size_t unaligned; /* ranks that only follow their real-time clocks */

    uint32_t *nodes; /* by process; a node is a clock domain, and the first process's is 0 */
    ARRAY(struct trace_clock) by_node;
};

/* Clocks that change nothing. */
void clocks_open(struct clocks *clocks, const struct trace *trace);
void clocks_close(struct clocks *clocks);

/* Every partition calls it. It reads the messages up to four times, and logs what it could not
 * repair. The last pass only confirms the clocks, so it also gives `consumer` its edges, unless
 * that is NULL. The consumer is restarted for each pass that may be the last. */
int clocks_align(struct clocks *clocks, struct trace *trace, const struct edge_consumer *consumer);

static inline int64_t clocks_time(const struct clocks *clocks, uint32_t process, int64_t stored)
{
    return trace_corrected_time(clocks->by_process[process], stored);
}
