/* What moving a process has shown, beyond the times of its events: how much earlier it ends,
 * which is its gain, what its costs were, and why the gain may be wrong. estimate.h makes its
 * interval and its caveats from these. Times are ns.
 *
 * Ownership: the caller owns all arrays. A thread's findings point into the trace.
 * Threads: one at a time. */
#pragma once

#include "analysis/compensate/shift.h"
#include "analysis/cost.h"
#include "analysis/efficiency/placement.h"

struct thread_findings {
    struct thread_costs thread_costs;
    struct thread_placement placement;
    double stretch;    /* the factor by which sharing a processor has made its work longer */
    double exact_cost; /* of its stalls, its readings of counters and its samples */
    double start_cost; /* the stall with which it has begun */
    double waited;     /* its time in all recorded waits */
    double timed_out;  /* in those that no other thread has ended */
    double competing;  /* in polls, and in waits for locks */
    uint64_t begins;   /* of regions */
    bool has_exited, has_tasks, is_in_team;
    bool joins_sleeper; /* it has joined a thread that mostly sleeps */
    bool misses_waits;  /* see struct mpi_effects; only a process's first thread has it */
};

/* Such a thread most likely acts by the clock, so tare's costs do not delay it. */
static inline bool mostly_sleeps(const struct thread_findings *thread)
{
    return !isnan(thread->placement.ran) && has_hardly_run(&thread->placement);
}

/* Why a gain may be smaller or larger, even if all costs are right. Each has a caveat of the same
 * name, whose text in estimate.c explains it. */
enum uncertainty {
    UNCERTAIN_TIMERS,
    UNCERTAIN_COMPETITION,
    UNCERTAIN_UNSEEN_WAITS,
    UNCERTAIN_QUEUES,
    UNCERTAIN_PROCESSORS,
    UNCERTAIN_LEFT_OUT,
    UNCERTAINTIES
};

/* Times are sums over its threads, unless they say otherwise. */
struct process_findings {
    double gain; /* by how much its end has moved */
    struct bounded_ns doubts[UNCERTAINTIES];
    struct bounded_ns costs[COST_SOURCES]; /* as charged */
    double exact_cost;
    double stretched; /* the part of `costs` in which threads had no processor */
    double ran;       /* on a processor, as far as that is known */
    double competing; /* the most of one thread */
    double asleep;    /* how long its first thread slept outside any recorded wait */
    double start_cost;
    bool has_tasks, lacks_whole_costs;
};

typedef ARRAY(struct process_findings) findings_list;

/* In both, the arrays are by the trace's threads, and only those of the process are used. */
void findings_open(const struct trace *trace, const struct trace_process *process,
                   struct thread_findings *threads);
struct process_findings findings_of(const struct trace *trace, const struct trace_process *process,
                                    const struct thread_findings *threads,
                                    const struct moved_thread *moved);
