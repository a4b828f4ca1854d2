/* The counters that a trace's regions have read. Equal names of different processes are one. */
#pragma once

#include "analysis/pass.h"

/* One counter of one process. */
struct counter_use {
    uint32_t index; /* of the table */
    uint64_t owner; /* equal for processes that read the very same counter; 0 for a thread's */
};

struct counter_table {
    ARRAY(struct trace_counter) counters;
    ARRAY(struct counter_use) * by_process; /* by a file's numbers */
    size_t process_count;
};

void counter_table_fill(struct counter_table *table, const struct trace *trace);
void counter_table_free(struct counter_table *table);
