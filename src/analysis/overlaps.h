/* A counter of a node or a process, in a region that several threads were in at once. Each call
 * covers a stretch of the counter's values, and the region's rise is what they cover together. */
#pragma once

#include "analysis/counter_table.h"

struct joint_count {
    uint64_t owner;
    struct trace_count count; /* with no status, overhead or times of calls */
};

typedef ARRAY(struct joint_count) joint_counts;

/* Every partition calls it and reads some of the nodes, and the root gets the counts of all. */
int overlaps_read(joint_counts *counts, struct trace *trace, const struct counter_table *table);
