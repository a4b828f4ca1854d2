#include "analysis/nodes.h"

node_list nodes_of_partition(const struct trace *trace,
                             bool (*is_wanted)(const void *context, uint32_t process),
                             const void *context)
{
    struct tare_map numbers = {0};
    node_list all = {0}, own = {0};

    for (uint32_t i = 0; i < trace->processes.count; i++) {
        if (!is_wanted(context, i))
            continue;
        uint64_t host = tare_hash_text(trace->processes.items[i].header.host);
        node_processes *node = AT(&all, map_index(&numbers, host, 0, all.count));
        *PUSH(node) = i;
    }
    EACH (node, &all) {
        size_t partition = (size_t)(node - all.items) * partitions.count / all.count;
        if (partition == partitions.own)
            *PUSH(&own) = *node;
        else
            free(node->items);
    }
    tare_map_free(&numbers);
    free(all.items);
    return own;
}

void nodes_free(node_list *nodes)
{
    EACH (node, nodes)
        free(node->items);
    free(nodes->items);
}
