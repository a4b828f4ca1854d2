/* Follows the counters that regions read. The trace has each reading as a record of its own, with
 * the rises since the thread's previous one. This turns them into values for the begin or the end
 * that comes next.
 *
 * Ownership: the caller owns the struct and its table, and levels_free releases the rest.
 * Threads: any, but one at a time for each struct. */
#pragma once

#include "analysis/counter_table.h"

struct counter_value {
    uint32_t counter; /* an index of the table */
    unsigned status;  /* at an end, of the whole call */
    int64_t shown;    /* as other threads see it too, unless it is the thread's own */
    int64_t level;    /* the rise since the thread's first reading */
    int64_t rise;     /* at an end: since the begin */
    bool has_level, has_rise;
};

struct counter_values {
    const struct counter_value *items;
    size_t count;
};

/* The caller sets the table, and the rest to zero. */
struct counter_levels {
    const struct counter_table *table;
    ARRAY(struct thread_levels) threads;
    struct counter_value values[REGION_COUNTERS_MAX];
};

/* Give it every event. A begin or an end that has read gets values, which last until the next. */
struct counter_values levels_follow(struct counter_levels *levels, const struct trace *trace,
                                    const struct trace_event *event);

void levels_free(struct counter_levels *levels);
