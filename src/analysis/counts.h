/* Sums the counters that regions have read at their begins and ends, by thread and by region. The
 * totals of each thread come from the reader. For counters that are sampled, see counters.h.
 *
 * Ownership: the caller owns the struct, and counts_free releases what counts_read has put in it.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/counter_table.h"

/* Its `counter` is an index of the table. */
struct thread_count {
    uint32_t thread;
    uint64_t owner; /* as in struct counter_use */
    struct trace_count count;
};

/* All zero at first. */
struct counts {
    struct counter_table table;
    ARRAY(struct thread_count) threads;
    ARRAY(struct trace_count) regions;
};

/* Every partition calls it, and the root gets the sums of all. */
int counts_read(struct counts *counts, struct trace *trace);
void counts_free(struct counts *counts);
