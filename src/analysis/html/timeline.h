/* Reads what the page's timeline shows from a trace of any length: calls, the critical path,
 * operations of MPI, spans and series.
 *
 * Ownership: timeline_free releases all of it, also after a failure. It keeps no pointer into
 * the report.
 * Threads: one thread at a time. */
#pragma once

#include "analysis/html/boxes.h"
#include "analysis/html/intervals.h"
#include "analysis/html/omissions.h"
#include "analysis/html/series.h"
#include "analysis/report/report.h"

struct timeline_thread {
    int64_t begin, end;
    bool is_cut_short; /* what it did after `end` is lost */
    /* Its time outside any region is idle: it is a worker of OpenMP, or has hardly run. */
    bool idles_outside;
};

/* All zero at first. */
struct timeline {
    struct timeline_thread *threads;
    ARRAY(struct omissions) omissions; /* by process */
    struct thread_boxes calls, critical_path;
    struct intervals operations, spans;
    struct series_set series;
};

enum box_kind box_kind_of(const struct trace_name *name);

/* In place of report_read. Every partition calls it, and the root gets the timeline. */
int timeline_read(struct timeline *timeline, struct report *report);
void timeline_free(struct timeline *timeline);
