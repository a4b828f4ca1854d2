/* Sums the MPI calls of each call site, which is a place in the program that calls MPI, and the
 * time that they have waited. The waits come from the edges, and the calls from a pass of their
 * own.
 *
 * Ownership: the caller owns the struct and its trace, and sites_free releases the rest.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/edges/edge.h"

struct site_sums {
    uint64_t calls;
    int64_t total_ns, wait_ns;
    bool is_partial; /* some of its waits cannot be seen */
    bool is_thinned; /* so `wait_ns` says nothing */
};

/* All zero but for `trace`. */
struct sites {
    struct trace *trace;

    /* By the name of the caller. Calls whose caller is not known are under their own name. */
    struct site_sums *by_name;
    struct site_gaps *gaps; /* by process */
};

struct edge_consumer sites_consumer(struct sites *sites);

/* Every partition calls it once the consumer has had the edges. The root then has the sums of all.
 * A failure is logged. */
int sites_read(struct sites *sites);
void sites_free(struct sites *sites);
