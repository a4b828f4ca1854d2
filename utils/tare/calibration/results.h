/* What pairs of a bare and a traced run say. */
#pragma once

#include "analysis/output/table.h"
#include "turns.h"

typedef ARRAY(struct pair) pair_list;

/* Whether the overhead and the error are both known to within so many percent. */
bool results_are_steady(const pair_list *pairs, double precision);

/* There is at least one pair. */
void results_print(struct table_writer *writer, const pair_list *pairs, double precision);
