/* One side of a comparison: the times of a run, or of its repeats, by name.
 *
 * Ownership: side_free releases all, also after a failure. Names are copies, and `path` is the
 * caller's.
 * Threads: one at a time. */
#pragma once

#include "analysis/diff/noise.h"
#include "analysis/diff/runs.h"
#include "base/names.h"

enum measure_kind {
    MEASURE_RUN,
    MEASURE_REGION,
    MEASURE_SPAN,
    MEASURE_FUNCTION
};

/* The time of one name. Sums are over the runs, and a run that lacks the name counts as 0. */
struct measure {
    enum measure_kind kind;
    const char *name;
    struct timing timing;
    long double calls;
    long double available_ns; /* the lives of the threads that have run it, or the run if longer */
    long double latest_ns;    /* in the run that is being read */
    bool is_work;             /* of the program's own, and not a wait or a part of a runtime */
    bool is_estimate;
    bool is_unknown; /* in some run, such as one whose budget has switched it off */
};

/* What should be equal in runs that are compared. The first two are counts, and the rest 0 or 1. */
enum setting {
    SETTING_RANKS,
    SETTING_THREADS,
    SETTING_SUMMARY,
    SETTING_BUDGET,
    SETTING_SAMPLES,
    SETTING_KERNEL_SAMPLES,
    SETTING_COUNTERS,
    SETTING_PAUSES,
    SETTING_COMPENSATED,
    SETTING_COUNT
};

struct run_facts {
    uint32_t settings[SETTING_COUNT];
    const char *why_incomplete; /* or NULL */
};

struct diff_side {
    const char *path;
    run_paths runs;
    struct run_facts *facts; /* by run */
    struct measure duration;
    ARRAY(struct measure) measures;
    struct tare_names programs, names;
    struct tare_map numbers; /* kind and number of the name -> index + 1 of `measures` */
};

/* It has one trace open at a time. A failure is logged. */
int side_read(struct diff_side *side, const char *path);
void side_free(struct diff_side *side);
