/* What moving a process has shown, beyond the times of its events. Times are ns. */
#pragma once

#include "analysis/compensate/lane.h"
#include "analysis/cost.h"
#include "analysis/efficiency/placement.h"

struct thread_findings {
    struct ledger ledger;
    struct thread_placement placement;
    double stretch;    /* by which its work took longer, since it had to share a processor */
    double exact_cost; /* of its stalls, readings and samples */
    double start_cost; /* the stall with which it has begun */
    double waited;     /* in all recorded waits, */
    double timed_out;  /* in those that nobody ended, */
    double competing;  /* and in polls and for locks */
    uint64_t begins;
    bool has_exited, has_tasks, is_in_team, joins_sleeper;
    bool misses_waits; /* of MPI; only a process's first thread has it */
};

/* Whatever it does, it most likely does by the clock. */
static inline bool mostly_sleeps(const struct thread_findings *thread)
{
    return !isnan(thread->placement.ran) && has_hardly_run(&thread->placement);
}

/* Why a gain may be smaller or larger, even if all costs are right. */
enum unknown {
    UNKNOWN_TIMERS,
    UNKNOWN_COMPETITION,
    UNKNOWN_UNSEEN_WAITS,
    UNKNOWN_QUEUES,
    UNKNOWN_PROCESSORS,
    UNKNOWN_LEFT_OUT,
    UNKNOWNS
};

/* Of a process, with sums over its threads. */
struct findings {
    double gain; /* by how much its end has moved */
    struct doubted doubts[UNKNOWNS];
    struct doubted costs[PAYERS]; /* as charged */
    double exact_cost;
    double stretched; /* the part of `costs` in which threads had no processor */
    double ran;       /* on a processor, as far as that is known */
    double competing; /* of one thread */
    double asleep;    /* its first thread, outside any recorded wait */
    double start_cost;
    bool has_tasks, lacks_whole_costs;
};

typedef ARRAY(struct findings) findings_list;

/* In both, the arrays are by the trace's threads, and only those of the process are used. */
void findings_open(const struct trace *trace, const struct trace_process *process,
                   struct thread_findings *threads);
struct findings findings_of(const struct trace *trace, const struct trace_process *process,
                            const struct thread_findings *threads, const struct lane *lanes);
