#include "analysis/call_tree.h"

#include "analysis/partitions/partitions.h"

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t name)
{
    uint64_t *child = map_at(&tree->children, parent, name);

    if (!*child) {
        uint32_t depth = AT(&tree->paths, parent)->depth + 1,
                 sibling = tree->paths.items[parent].first_child;
        *child = tree->paths.items[parent].first_child = tree->paths.count;
        *PUSH(&tree->paths) = (struct call_path){
            .name = name, .parent = parent, .depth = depth, .next_sibling = sibling};
    }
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
        numbers.count = other.depth ? numbers.count : 0;
        uint32_t number =
            other.depth ? call_tree_child(tree, *AT(&numbers, other.parent), other.name) : 0;
        *PUSH(&numbers) = number;
        if (number)
            ADD_SUMS(&tree->paths.items[number].sums, other.sums);
    }
    free(numbers.items);
}

void call_tree_free(struct call_tree *tree)
{
    free(tree->paths.items);
    tare_map_free(&tree->children);
}
