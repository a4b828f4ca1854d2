/* The statistics of `tare calibrate -- COMMAND`. The overhead is how much longer a traced run is
 * than a bare one. The error is how far the compensated time is from the bare one.
 *
 * Ownership: the caller has the pairs, and nothing is kept.
 * Threads: one thread at a time. */
#pragma once

#include "analysis/output/table.h"
#include "runs.h"

typedef ARRAY(struct timed_pair) pair_list;

/* Whether the overhead and the error are both known to within so many percent. */
bool results_are_steady(const pair_list *pairs, double precision);

/* There is at least one pair. */
void results_print(struct table_writer *writer, const pair_list *pairs, double precision);
