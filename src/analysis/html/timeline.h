/* What the page's timeline shows, from a trace of any length. */
#pragma once

#include "analysis/html/intervals.h"
#include "analysis/html/omissions.h"
#include "analysis/html/series.h"
#include "analysis/html/tracks.h"
#include "analysis/report/report.h"

struct timeline_thread {
    int64_t begin, end;
    bool is_cut_short;  /* what it did after `end` is lost */
    bool idles_outside; /* any region, as a worker of OpenMP or a helper that has hardly run */
};

/* All zero at first. */
struct timeline {
    struct timeline_thread *threads;
    ARRAY(struct omissions) omissions; /* by process */
    struct tracks calls, critical_path;
    struct intervals operations, spans;
    struct series_set series;
};

enum box_kind box_kind_of(const struct trace_name *name);

/* In place of report_read. Every partition calls it, and the root gets the timeline. */
int timeline_read(struct timeline *timeline, struct report *report);
void timeline_free(struct timeline *timeline);
