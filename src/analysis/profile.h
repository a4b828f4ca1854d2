/* Sums the calls and times of a trace's regions: by name, by rank, by thread, by call path, and by
 * what the time was used for. It also sums marks and values.
 *
 * Ownership: the caller owns the struct, and profile_free releases what is in it.
 * Threads: one only, as for everything that uses partitions.h. */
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
    bool has_runs; /* some calls were timed together, as one run, and are not in these figures */
    struct histogram *histogram; /* of those in the trace; NULL if there are none */
};

static inline void spread_widen(struct spread *spread, int64_t min, int64_t max)
{
    if (!spread->has_limits || min < spread->min)
        spread->min = min;
    if (!spread->has_limits || max > spread->max)
        spread->max = max;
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
    uint64_t count; /* of the finite values, as are the figures */
    uint64_t not_finite;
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

/* The caller sets `by_thread` to get `threads`, `by_path` to get `tree`, and the rest to zero. */
struct profile {
    bool by_thread, by_path;
    struct name_profile *names; /* by name */
    ARRAY(struct thread_profile) threads;
    struct call_tree tree;
    struct uses uses;
    ARRAY(struct value_sums) values; /* by process, until they are collected */
    uint32_t ranks;
    bool *partial;          /* see names_left_partial */
    bool lacks_tasks;       /* some were switched off, and may have run inside any wait */
    uint64_t events, types; /* `types` is a sum of TRACE_TYPE */
};

/* Every partition calls it, and sums its own processes. The fields from `ranks` on are those of all
 * partitions. The sums of spans are left to the caller. */
int profile_read(struct profile *profile, struct trace *trace);

/* Every partition calls it after that, and the root gets the sums of all. */
void profile_collect(struct profile *profile, const struct trace *trace);
void profile_free(struct profile *profile, const struct trace *trace);
