/* Marks, values and counters over time, for the page's plots, in bounded memory. Where they are
 * too many, time is cut into slices, and each keeps its lowest and its highest value, and the
 * number of its marks.
 *
 * Ownership: it copies what it is given, and series_free releases that.
 * Threads: one thread at a time. */
#pragma once

#include <stdio.h>

#include "analysis/pass.h"

/* As in script/trace.js. */
enum series_type {
    SERIES_MARKS,  /* a point's value is their number */
    SERIES_VALUES, /* also of gauges */
    SERIES_RATES   /* a counter's rise per second since the point before; NAN if it is not known */
};

struct series_point {
    int64_t time;
    double value;
};

struct series {
    uint32_t thread, name;
    enum series_type type;
    uint64_t count, not_finite; /* of all that were recorded */
    ARRAY(struct series_point) points;

    /* Of a counter's latest sample. */
    int64_t latest_time, latest_sample;
    int latest_status;
};

/* All zero is empty. */
struct series_set {
    ARRAY(struct series) list;
    struct tare_map numbers; /* thread and type, name -> index + 1 */
    size_t points;           /* in all series */
    size_t points_kept_last; /* by the latest series_reduce */
    int64_t resolution;      /* the length of a slice; 0 while all points are kept */
};

/* Takes events of POINT_TYPES, in each thread's order. */
void series_add(struct series_set *set, const struct trace *trace, const struct trace_event *event);

/* Leaves about half of the points. False if it cannot leave fewer. */
bool series_reduce(struct series_set *set);

void series_write(const struct series_set *set, FILE *out);
void series_free(struct series_set *set);
