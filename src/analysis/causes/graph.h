/* What the files of this folder have in common: every thread's waits, each with the thread that it
 * waited for, its partner. A wait's cost is the time that was lost in it. In the end, all cost is
 * charged to times in which some thread worked. The waits pass through the files in this order:
 *
 *   waits.c      takes them from the edges (see sources.h), and puts each thread's in order
 *   split.c      finds how much of each is due to the partner's work, and to the partner's waits
 *   backward.c   from the last to the first, passes each one's cost on to those two
 *   critical.c   follows them back from the end of the run
 *   activity.c   finds what the threads were doing in the times that have been charged
 *   rows.c       divides each thread's charge among its regions and functions
 *
 * Times are on the aligned clocks. Sums are integers, so the order of packets does not matter.
 *
 * Ownership: causes.c owns the graph. A pointer to a wait lasts until the next wait is looked up.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/causes/causes.h"
#include "analysis/edges/edge.h"

#define NO_PARTNER UINT32_MAX
#define NO_FUNCTION UINT32_MAX
#define SINCE_IN_STEP INT64_MIN /* in place of a time that split.c has yet to find */

enum {
    ROW_BATCH = 16,        /* waits of one row that are taken in one go */
    ROUND_WAITS = 1 << 16, /* of one partition, between two exchanges */
    RATE_ONE = 1 << 30     /* a rate is the ns of cost for one ns of time, in this unit */
};

/* How a wait's cost divides, between the partner's own waits and its work. */
struct split {
    uint32_t first, end; /* the partner's waits since the wait's `from` */
    float passed;        /* their part of the cost */
    float per_work;      /* the other part, over the ns by which the partner's work was longer */
};

struct thread_wait {
    int64_t until; /* when the partner came */
    int64_t begin;
    int64_t cost;          /* the time lost in it; after backward.c, also that lost through it */
    int64_t waited_before; /* in the earlier waits of its row */

    /* The start of the time in which the partner fell behind. For a lock or an idle team, that is
     * the wait itself; else split.c replaces SINCE_IN_STEP. */
    int64_t from;
    uint32_t partner; /* a thread */

    /* Other threads' waits pass cost on to ranges of this row's waits, each at some rate. */
    uint32_t pending;     /* the ranges that end with this wait, and whose rate has yet to come */
    uint64_t rate_change; /* of the sum of those rates, from this wait back; it wraps to subtract */

    union {
        struct split split;    /* after split.c */
        int64_t between_polls; /* before it: the ns between the polls that led up to the wait */
        uint32_t name;         /* of its region, where it has no partner */
    };
};

/* Each thread has two rows: its own waits, and those of the workers that idle while it runs
 * outside its parallel regions. Nobody waits for the second. */
struct wait_row {
    uint32_t count;
    uint32_t last_found; /* where the latest search has ended */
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

/* A time in which a thread's work is charged, or lies on the critical path. */
struct charge {
    int64_t from, until;
    uint64_t rate; /* or ON_CRITICAL_PATH */
};

#define ON_CRITICAL_PATH 0 /* no work is charged at this rate */

struct charged_thread {
    int64_t cost;         /* of all its work */
    uint64_t charges;     /* how many it has in the store */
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

HOT const struct thread_wait *wait_at(const struct wait_graph *graph, uint32_t row, uint32_t index)
{
    return store_read(graph->waits, row, index);
}

HOT struct thread_wait *wait_to_change(struct wait_graph *graph, uint32_t row, uint32_t index)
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

/* The rate at which the partner's work is charged, and at which the waiter's own is taken off. */
static inline uint64_t work_rate(const struct thread_wait *wait)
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

/* waits.c. The consumer takes the edges of MPI, and waits_complete then reads all others. */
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

/* All zero is empty. A function's text may have a tab after its name, and then the functions
 * that were inlined at that place. */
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
