/* Sums the calls of regions by call path: a region together with all those that were open around
 * it.
 *
 * Ownership: the tree owns its paths until call_tree_free. They move when one is added.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/memory.h"
#include "analysis/sums.h"

/* The links are indexes of the tree's paths. Path 0 is the root, so 0 also stands for none. */
struct call_path {
    uint32_t name, parent, depth, first_child, next_sibling;
    struct sums sums;
};

/* All zero is empty. Paths are numbered in the order of their first use. */
struct call_tree {
    ARRAY(struct call_path) paths;
    struct tare_map children; /* parent, name -> path */
};

/* The path of the region `name` inside the path `parent`. It is added if it is new. */
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t name);

/* Every partition calls it, and the root partition's tree gets the paths of all. */
void call_tree_collect(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);
