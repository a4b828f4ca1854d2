/* A table as the page's script/table.js takes it. */
#pragma once

#include "analysis/output/table.h"

void html_table_begin(struct page *page, const char *key);
void html_table_row(struct page *page, const struct cell *cells);
void html_table_end(struct page *page);
