#include "analysis/call_tree.h"

#include <assert.h>

#include "analysis/partitions/partitions.h"

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t name)
{
    uint64_t *child = map_at(&tree->children, parent, name);

    if (*child)
        return *child;
    struct call_path *above = AT(&tree->paths, parent);
    struct call_path added = {.name = name,
                              .parent = parent,
                              .depth = above->depth + 1,
                              .next_sibling = above->first_child};
    *child = tree->paths.count;
    above->first_child = *child;
    *PUSH(&tree->paths) = added;
    return *child;
}

void call_tree_collect(struct call_tree *tree)
{
    ARRAY(uint32_t) numbers = {0}; /* in the other partition's tree -> in this one */
    struct call_path other;

    EACH (path, &tree->paths)
        if (!is_root())
            SEND_TO(ROOT, *path);
    for (struct packets received = partitions_exchange(NULL); TAKE(&received, &other);) {
        if (!other.depth) { /* path 0, with which the next partition's tree starts */
            numbers.count = 0;
            *PUSH(&numbers) = 0;
            continue;
        }
        assert(other.parent < numbers.count);
        uint32_t number = call_tree_child(tree, numbers.items[other.parent], other.name);
        *PUSH(&numbers) = number;
        ADD_SUMS(&tree->paths.items[number].sums, other.sums);
    }
    free(numbers.items);
}

void call_tree_free(struct call_tree *tree)
{
    free(tree->paths.items);
    tare_map_free(&tree->children);
}
