/* Finds by how much a counter of a node or a process rose in a region that several threads were in
 * at once. The threads' own rises cannot be added, since they count the same things. Each call
 * covers a range of the counter's values, and the region's rise is the size of the union of those
 * ranges.
 *
 * Ownership: the counts are appended to the caller's array, whose `items` the caller frees.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/counter_table.h"

struct joint_count {
    uint64_t owner;           /* as in struct counter_use */
    struct trace_count count; /* with no status, overhead or times of calls */
};

typedef ARRAY(struct joint_count) joint_counts;

/* Every partition calls it and reads some of the nodes, and the root gets the counts of all. */
int overlaps_read(joint_counts *counts, struct trace *trace, const struct counter_table *table);
