/* Groups a trace's processes by host, for analyses that need the events of a whole node in time
 * order. The partitions divide the nodes among them, and not the processes as they otherwise do.
 *
 * Ownership: nodes_free releases a list, and the caller closes a cursor.
 * Threads: one only, that of the trace. */
#pragma once

#include "analysis/pass.h"

typedef ARRAY(uint32_t) node_processes;
typedef ARRAY(node_processes) node_list;

/* This partition's nodes, each with those of its processes that are wanted. */
node_list nodes_of_partition(const struct trace *trace,
                             bool (*is_wanted)(const void *context, uint32_t process),
                             const void *context);
void nodes_free(node_list *nodes);

static inline struct trace_cursor *read_node(struct trace *trace, const node_processes *node,
                                             uint64_t types)
{
    return trace_read(trace, (struct trace_selection){.types = types,
                                                      .processes = node->items,
                                                      .process_count = node->count});
}
