/* Sums the counters that regions have read themselves. */
#pragma once

#include "analysis/pass.h"

/* Equal names of different processes are one counter. */
struct counter_table {
    ARRAY(struct trace_counter) counters;
    ARRAY(uint32_t) * by_process; /* a file's numbers -> indexes */
    size_t process_count;
};

void counter_table_fill(struct counter_table *table, const struct trace *trace);
void counter_table_free(struct counter_table *table);

/* Its `counter` is an index of the table. */
struct thread_count {
    uint32_t thread;
    uint64_t owner; /* equal for threads that read the same counter */
    struct trace_count count;
};

/* All zero at first. */
struct counts {
    struct counter_table table;
    ARRAY(struct thread_count) threads;
    ARRAY(struct trace_count) regions;
};

/* Every share calls it, and the root gets the sums of all. */
void counts_read(struct counts *counts, const struct trace *trace);
void counts_free(struct counts *counts);
