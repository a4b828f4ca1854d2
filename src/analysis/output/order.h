/* Chooses which of a table's kept rows are shown, and in what order, by `top` and `sort` of its
 * writer.
 *
 * Ownership: the caller frees the list's items, which point into the writer's rows.
 * Threads: one for each writer. */
#pragma once

#include "analysis/output/table.h"

typedef ARRAY(const struct cell *) cell_rows;

/* The column with this key, or else this title, in any letter case; or NULL. */
const struct column *find_column(const struct column *columns, const char *name);

/* Each row's first cell. Larger numbers come first, texts go by the alphabet, and empty cells come
 * last. Equal rows keep their order. In a tree, a row stays below its parent, and is left out with
 * it. */
cell_rows rows_to_show(const struct table_writer *writer);
