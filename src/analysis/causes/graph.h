/* What the files of this folder share: every thread's waits, each with the thread that it waited
 * for. They pass through the files in this order:
 *
 *   waits.c      takes them from the edges (see sources.h), and puts each thread's in order
 *   split.c      finds how much of each is due to the partner's work, and to the partner's waits
 *   backward.c   from the last to the first, passes each one's cost on to those two
 *   critical.c   follows them back from the end of the run
 *   activity.c   finds what the threads were doing in the times that have been charged
 *   rows.c       divides each thread's charge among its regions and functions
 *
 * Times are on the aligned clocks. Sums are integers, so the order of packets makes no difference.
 */
#pragma once

#include "analysis/causes/causes.h"
#include "analysis/edges/edge.h"

#define NO_PARTNER UINT32_MAX
#define NO_FUNCTION UINT32_MAX
#define SINCE_IN_STEP INT64_MIN

enum {
    ROW_BATCH = 16,        /* waits of one row that are taken in one go */
    ROUND_WAITS = 1 << 16, /* of one partition, between two exchanges */
    RATE_ONE = 1 << 30     /* a rate is the ns of cost for one ns of time, in this unit */
};

struct wait {
    int64_t until; /* when the partner came */
    int64_t begin;
    int64_t cost;          /* the time lost in it; after backward.c, also that lost through it */
    int64_t waited_before; /* in the earlier waits of its row */

    /* The start of the time in which the partner fell behind. For a lock or an idle team, that is
     * the wait itself; else split.c replaces SINCE_IN_STEP. */
    int64_t from;
    uint32_t partner; /* a thread */

    /* Of the later waits that pass cost on to earlier ones of this row. */
    uint32_t pending;     /* those that end with this one, and have yet to do so */
    uint64_t rate_change; /* from this wait back; the sum wraps */

    union {
        struct split {
            uint32_t first, end; /* the partner's waits in that time */
            float passed;        /* their part of the cost */
            float per_work;      /* the other part, over the ns by which its work was longer */
        } split;
        int64_t between_polls; /* before split.c */
        uint32_t name;         /* of its region, where it has no partner */
    };
};

/* Each thread has two rows: its own waits, and those of the workers that idle while it runs
 * outside its parallel regions. Nobody waits for the second. */
struct wait_row {
    uint32_t count;
    uint32_t finger; /* where the latest search has ended */
};

static inline uint32_t own_row(uint32_t thread)
{
    return 2 * thread;
}

static inline uint32_t idle_row(uint32_t thread)
{
    return 2 * thread + 1;
}

static inline uint32_t thread_of_row(uint32_t row)
{
    return row / 2;
}

/* A time in which a thread's work is charged, or for a rate of 0 lies on the critical path. */
struct charge {
    int64_t from, until;
    uint64_t rate;
};

struct charged_thread {
    int64_t cost; /* of all its work */
    uint64_t charges;
    double between_polls; /* in all its waits */
};

struct wait_graph {
    struct trace *trace;
    const struct clocks *clocks;
    struct store *waits, *charges; /* by row, and by thread */
    struct wait_row *rows;
    struct charged_thread *threads;
    /* Of waits without a partner, by process and region: their cost, and their critical time. */
    struct tare_map unexplained, unexplained_critical;
    bool is_partial, is_estimate;
};

#define EACH_THREAD_IN_PARTITION(thread, trace)                                                    \
    for (uint32_t thread = (trace)->partition.first_thread;                                        \
         (thread) < (trace)->partition.first_thread + (trace)->partition.threads; (thread)++)

static inline uint32_t partition_of(const struct wait_graph *graph, uint32_t thread)
{
    return process_of_thread(graph->trace, thread)->partition;
}

/* Both are good until the next call. */
HOT const struct wait *wait_at(const struct wait_graph *graph, uint32_t row, uint32_t index)
{
    return store_read(graph->waits, row, index);
}

HOT struct wait *wait_to_change(struct wait_graph *graph, uint32_t row, uint32_t index)
{
    return store_write(graph->waits, row, index);
}

static inline uint64_t rate_of(double per_ns)
{
    return (uint64_t)fmin(fmax(per_ns, 0) * RATE_ONE + 0.5, 0x1p60);
}

/* Rounded, and so small that two can be added whatever the trace holds. */
static inline int64_t ns_of(double ns)
{
    return ns < 0x1p60 ? (int64_t)(ns + 0.5) : INT64_C(1) << 60;
}

static inline int64_t cost_at_rate(uint64_t rate, int64_t ns)
{
    return ns_of((double)rate * (double)ns / RATE_ONE);
}

/* At which the partner's work is charged, and the waiter's own work is set against that. */
static inline uint64_t work_rate(const struct wait *wait)
{
    return wait->partner == NO_PARTNER ? 0 : rate_of((double)wait->cost * wait->split.per_work);
}

/* graph.c */
void graph_clear(struct wait_graph *graph);
void graph_free(struct wait_graph *graph);

/* How many of the thread's waits end before `time`. */
uint32_t waits_before(struct wait_graph *graph, uint32_t thread, int64_t time);

/* The time in its first `count` waits. */
int64_t waited_in(const struct wait_graph *graph, uint32_t thread, uint32_t count);

/* When its process began, if it is the first thread of that. */
int64_t thread_began(const struct wait_graph *graph, uint32_t thread);

void add_charge(struct wait_graph *graph, uint32_t thread, struct charge charge);

/* waits.c: the consumer takes the edges of MPI, and then the function reads all others. */
struct edge_consumer waits_consumer(struct wait_graph *graph);
int waits_complete(struct wait_graph *graph);

/* Every partition calls each of the rest. */
void split_waits(struct wait_graph *graph);
void pass_costs_back(struct wait_graph *graph);
void follow_critical_path(struct wait_graph *graph, critical_stretches *path); /* NULL keeps none */

/* Time outside any region is also summed under the region or the call site that follows it, with
 * this bit set. */
#define BEFORE_REGION (UINT32_C(1) << 31)

static inline bool is_before_region(uint32_t region)
{
    return region != TRACE_NO_NAME && region & BEFORE_REGION;
}

/* What one thread did in one region: in all, or by its samples in one function. */
struct activity {
    uint32_t thread, region, function;
    int64_t excess;   /* its charged time, less the same of those who waited for it */
    int64_t critical; /* its time on the critical path */
};

/* All zero is empty. A function's text has a tab and the inlined ones after it, if there are any.
 */
struct activities {
    ARRAY(struct activity) list;
    struct tare_map numbers;
    struct tare_names functions;
};

/* Each partition gets those of its own threads. */
int activities_read(struct activities *activities, struct wait_graph *graph,
                    const struct code_samples *samples);
void activities_free(struct activities *activities);

void rows_make(struct causes *causes, const struct wait_graph *graph,
               struct activities *activities);
