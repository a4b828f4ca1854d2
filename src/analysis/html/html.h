/* Writes the page of `tare report --html`: one file with all its data and scripts. It is built
 * only with HAVE_ZLIB.
 *
 * Ownership: the caller has the report, the timeline and the stream.
 * Threads: one thread at a time. */
#pragma once

#include "analysis/html/timeline.h"

/* The views whose tables it always has. */
#define HTML_VIEWS                                                                                 \
    (VIEW_DEFAULT | VIEW_TREE | VIEW_COUNTERS | VIEW_OPENMP | VIEW_SITES | VIEW_CODE |             \
     VIEW_EFFICIENCY | VIEW_CAUSES)

/* Its notices are what has been logged since keep_log. It makes the timeline coarser until the page
 * is small enough. */
void html_write(const struct report *report, struct timeline *timeline, FILE *out);
