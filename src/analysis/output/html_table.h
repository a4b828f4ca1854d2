/* Writes a table as the JSON that html/script/table.js reads. Only table.c calls it.
 *
 * Ownership: it keeps nothing allocated.
 * Threads: one for each writer. */
#pragma once

#include "analysis/output/table.h"

void html_table_begin(struct table_writer *writer, const char *key);
void html_table_row(struct table_writer *writer, const struct cell *cells);
void html_table_end(struct table_writer *writer);
