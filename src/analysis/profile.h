/* Sums a trace's regions: by name, by rank, by thread and by call path. */
#pragma once

#include "analysis/histogram.h"
#include "format/reader.h"

/* Recursion counts once in `total`. `overhead` is the part of it that was tare's. */
struct sums {
    uint64_t calls, unfinished;
    int64_t total, self;
    double overhead;     /* NAN where calls were left out of the trace */
    double unseen_calls; /* for which sampled ones stand, beyond `calls` */
    bool is_estimate;
    bool around_samples; /* `self` is not known */
};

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

struct name_profile {
    struct sums regions, spans;
    struct spread region_spread, span_spread;
    int64_t rank_min, rank_max, rank_sum; /* of `total`, over the ranks that have it */
    uint32_t ranks;
    int32_t slowest_rank;
    uint64_t marks, values;
    double value_min, value_max, value_sum;
};

struct thread_profile {
    uint32_t thread, name;
    struct sums sums;
};

/* Node 0 is the root, so 0 also stands for none. */
struct call_path {
    uint32_t name, parent, depth, first_child, next_sibling;
    struct sums sums;
};

struct call_tree {
    ARRAY(struct call_path) paths;
    struct tare_map children;
};

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t name);
void call_tree_free(struct call_tree *tree);

/* The caller sets the two wishes, and the rest to zero. */
struct profile {
    bool by_thread, by_path;
    struct name_profile *names;
    ARRAY(struct thread_profile) threads;
    struct call_tree tree;
    uint32_t ranks;
    bool *partial;          /* see names_left_partial */
    bool lacks_tasks;       /* some were switched off, and may have run inside any wait */
    uint64_t events, types; /* `types` is a sum of TRACE_TYPE */
};

/* Leaves `spans` to the caller. */
int profile_read(struct profile *profile, struct trace *trace);
void profile_free(struct profile *profile, const struct trace *trace);
