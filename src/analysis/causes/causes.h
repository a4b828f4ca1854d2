/* Follows each wait back to the work that caused it, through chains of waits, and finds the
 * critical path. What is not in use goes to temporary files, so memory follows the number of
 * threads. graph.h has the steps.
 *
 * Ownership: causes_free releases all, including the rows' texts. The trace and the clocks must
 * last until causes_find has returned.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/clocks/clocks.h"
#include "analysis/code/samples.h"

#define ANY_THREAD UINT32_MAX

struct cause {
    uint32_t process;
    uint32_t thread;  /* ANY_THREAD: the row is a wait's own region, as its partner is not known */
    uint32_t region;  /* TRACE_NO_NAME outside any */
    bool is_function; /* a part of its region, by samples */
    bool is_before;   /* the row is the time outside any region that leads up to `region` */

    /* Of a function's row, and else the region's hottest one. Either may be NULL. */
    const char *function, *inlined;
    int64_t caused, critical; /* ns */
};

struct critical_stretch {
    int64_t from, until;
    uint32_t thread;
};

typedef ARRAY(struct critical_stretch) critical_stretches;

/* The caller sets `keeps_path`, and the rest to zero. */
struct causes {
    bool keeps_path;
    critical_stretches path; /* of this partition's threads, from the last to the first */

    ARRAY(struct cause) rows; /* the worst first */
    bool is_partial;          /* some waits or their partners are not in the trace */
    bool is_estimate;         /* under a budget */

    struct tare_names texts;
    struct wait_graph *graph;
};

/* For the edges of MPI, which clocks_align gives. */
struct edge_consumer causes_consumer(struct causes *causes, struct trace *trace,
                                     const struct clocks *clocks);

/* Every partition calls it once the consumer has had those edges, and the root gets all rows. A
 * failure is logged. */
int causes_find(struct causes *causes, const struct code_samples *samples);
void causes_free(struct causes *causes);
