/* Numbers the counters that a trace's regions have read. Each file has its own numbers, and here
 * counters with equal names are one, whichever process has read them.
 *
 * Ownership: counter_table_fill takes a zeroed table, and counter_table_free releases it.
 * Threads: any may read a table once it is filled. */
#pragma once

#include "analysis/pass.h"

/* One counter of one process. */
struct counter_use {
    uint32_t index; /* of the table */
    uint64_t owner; /* equal for processes that read the very same counter; 0 for a thread's */
};

/* By the numbers that the process's file gives its counters. */
typedef ARRAY(struct counter_use) counter_uses;

struct counter_table {
    ARRAY(struct trace_counter) counters;
    counter_uses *by_process;
    size_t process_count;
};

void counter_table_fill(struct counter_table *table, const struct trace *trace);
void counter_table_free(struct counter_table *table);
