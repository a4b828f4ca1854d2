/* A table as the page's script/table.js takes it. */
#pragma once

#include "analysis/output/table.h"

void html_table_begin(struct table_writer *writer, const char *key);
void html_table_row(struct table_writer *writer, const struct cell *cells);
void html_table_end(struct table_writer *writer);
