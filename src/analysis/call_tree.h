/* Sums by call path. */
#pragma once

#include "analysis/memory.h"
#include "analysis/sums.h"

/* Node 0 is the root, so 0 also stands for none. */
struct call_path {
    uint32_t name, parent, depth, first_child, next_sibling;
    struct sums sums;
};

/* All zero is empty. Paths are numbered in the order of their first use. */
struct call_tree {
    ARRAY(struct call_path) paths;
    struct tare_map children;
};

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t name);

/* Every partition calls it, and the root's tree gets the paths of all. */
void call_tree_collect(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);
