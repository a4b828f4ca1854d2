/* For what needs the events of a whole node in time order. The partitions divide the nodes. */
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
    return trace_read(trace,
                      (struct trace_selection){types, node->items, node->count, .clocks = NULL});
}
