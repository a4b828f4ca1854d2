/* Sums the edges of MPI: each rank's waits by cause, and the messages between each two ranks.
 *
 * Ownership: the caller owns the struct and its trace, and mpi_sums_free releases the rest.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/edges/edge.h"
#include "analysis/lists.h"
#include "analysis/pool.h"

struct waits {
    int64_t ns[WAIT_MPI_CAUSES];
    bool is_partial[WAIT_MPI_CAUSES]; /* some partners or some calls are not in the trace */
    bool is_thinned;                  /* so `ns` says nothing */
};

struct traffic {
    int32_t sender, receiver;
    uint64_t messages, bytes, unmatched;
};

/* All zero but for `trace`. */
struct mpi_sums {
    const struct trace *trace;
    ARRAY(struct waits) waits;     /* by process */
    ARRAY(struct traffic) traffic; /* the pairs that have any, sorted */

    struct lists pairs; /* sender, receiver -> struct traffic, in the pool */
    struct pool pool;
};

struct edge_consumer mpi_sums_consumer(struct mpi_sums *mpi_sums);

/* Every partition calls it after the edges. The root then has the sums of all. */
void mpi_sums_collect(struct mpi_sums *mpi_sums);
void mpi_sums_free(struct mpi_sums *mpi_sums);
