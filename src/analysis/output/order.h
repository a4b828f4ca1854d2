/* Which of a table's held rows are shown, and in what order: `top` and `sort` of a page. */
#pragma once

#include "analysis/output/table.h"

typedef ARRAY(const struct cell *) cell_rows;

/* The column with this key, or else this title, in any letter case; or NULL. */
const struct column *find_column(const struct column *columns, const char *name);

/* Each row's first cell. Numbers fall, texts rise, and what is absent comes last; equal rows keep
 * their order. In a tree, a row stays below its parent, and is left out with it. */
cell_rows rows_to_show(const struct table_writer *writer);
