/* Sums a trace's regions: by name, by rank, by thread, by call path and by use. */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/efficiency/uses.h"
#include "analysis/histogram.h"
#include "format/reader.h"

/* By name: whether its figures would mislead, since a budget has left calls out and none stands for
 * them. From malloc. */
bool *names_left_partial(const struct trace *trace, bool has_estimates);

/* The durations of the calls that were timed one by one. */
struct spread {
    int64_t min, max;
    bool has_limits;
    bool has_runs;               /* of calls with only one time, so the rest says little */
    struct histogram *histogram; /* of those in the trace; NULL if there are none */
};

static inline void spread_widen(struct spread *spread, int64_t min, int64_t max)
{
    spread->min = spread->has_limits && spread->min < min ? spread->min : min;
    spread->max = spread->has_limits && spread->max > max ? spread->max : max;
    spread->has_limits = true;
}

static inline void spread_add(struct spread *spread, int64_t ns)
{
    if (!spread->histogram)
        spread->histogram = NEW(struct histogram, 1);
    spread_widen(spread, ns, ns);
    histogram_add(spread->histogram, ns);
}

struct value_sums {
    uint32_t name;
    uint64_t count, not_finite; /* the first is of the finite ones, as are the figures */
    double min, max;
    long double sum; /* of doubles, it does not overflow */
};

/* Of a name's `total`, over the ranks that have it. */
struct rank_sums {
    int64_t min, max, sum;
    uint32_t count;
    int32_t slowest;
};

struct name_profile {
    struct sums regions, spans;
    struct spread region_spread, span_spread;
    struct rank_sums ranks;
    uint64_t marks;
    struct value_sums values;
};

struct thread_profile {
    uint32_t thread, name;
    struct sums sums;
};

/* The caller sets the two wishes, and the rest to zero. */
struct profile {
    bool by_thread, by_path;
    struct name_profile *names;
    ARRAY(struct thread_profile) threads;
    struct call_tree tree;
    struct uses uses;
    ARRAY(struct value_sums) values; /* by process, until they are collected */
    uint32_t ranks;
    bool *partial;          /* see names_left_partial */
    bool lacks_tasks;       /* some were switched off, and may have run inside any wait */
    uint64_t events, types; /* `types` is a sum of TRACE_TYPE */
};

/* Every partition calls both. The first sums its own processes, but for `spans`, which it leaves to
 * the caller; the fields from `ranks` on are those of all. The second gives the root all the rest.
 */
int profile_read(struct profile *profile, struct trace *trace);
void profile_collect(struct profile *profile, const struct trace *trace);
void profile_free(struct profile *profile, const struct trace *trace);
