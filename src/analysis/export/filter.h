/* Which part of a trace is exported. A filter is what the user has asked for, and a subset is what
 * that means for one trace.
 *
 * Ownership: a filter's lists are the caller's. subset_free is due even if subset_prepare fails.
 * Threads: one at a time. */
#pragma once

#include "analysis/pass.h"

/* Each list is globs or numbers between commas, or NULL for all. */
struct filter {
    int64_t from, to, min_duration;
    const char *ranks, *threads, *names;
};

#define NO_FILTER ((struct filter){.to = INT64_MAX})

static inline bool has_window(const struct filter *filter)
{
    return filter->from || filter->to != INT64_MAX;
}

/* Such a filter leaves out what belongs to no region: messages, and samples outside the regions
 * that it keeps. */
static inline bool chooses_regions(const struct filter *filter)
{
    return filter->names || filter->min_duration;
}

struct bit_set {
    ARRAY(uint8_t) bytes;
    uint64_t next; /* the bit of the next region to begin */
};

struct trace_subset {
    struct filter filter;
    bool *threads, *names; /* whether each is kept */

    /* With a window or a least duration, whether a region or a span is kept depends on its end. So
     * that is found beforehand: for regions by thread and in the order of their begins, and for
     * spans by their serial number. */
    bool is_timed;
    struct bit_set *regions, spans;
};

/* Fails, and logs that, if no thread or no name matches. */
int subset_prepare(struct trace_subset *subset, struct trace *trace, struct filter filter);

/* Call it once the clocks are known. `selection` is what the export will read, and `end` that of
 * the trace. */
int subset_choose_by_time(struct trace_subset *subset, struct trace *trace,
                          struct trace_selection selection, int64_t end);
void subset_free(struct trace_subset *subset, const struct trace *trace);

/* Give it every begin, in each thread's order. */
bool subset_keeps_region(struct trace_subset *subset, const struct trace_event *begin);

struct span;
bool subset_keeps_span(const struct trace_subset *subset, const struct span *span);

static inline bool subset_keeps_time(const struct trace_subset *subset, uint32_t thread,
                                     int64_t time)
{
    return subset->threads[thread] && time >= subset->filter.from && time <= subset->filter.to;
}
