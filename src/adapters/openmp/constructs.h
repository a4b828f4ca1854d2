/* The kinds of OpenMP construct, and the region that stands for a construct at a place in the
 * program. Both OpenMP adapters use it.
 *
 * Ownership: its table is mapped once, and never released.
 * Threads: any thread may call it. construct_region may take libtare's lock. */
#pragma once

#include "timing/sites.h"
#include "timing/thread.h"

/* The order matters: construct_kind and the stack of ompt/stack.h compare these. */
enum construct {
    PARALLEL,
    TEAMS,
    IMPLICIT_TASK,
    EXECUTE,
    THREAD,
    IDLE,
    TASK,
    BARRIER,
    TASKWAIT,
    TASKGROUP,
    LOCK,
    CRITICAL,
    ATOMIC,
    ORDERED,
    MASKED,
    LOOP,
    SECTIONS,
    SINGLE,
    WORKSHARE,
    DISTRIBUTE,
    TASKLOOP,
    SCOPE,
    NO_CONSTRUCT
};

HOT enum trace_kind construct_kind(enum construct construct)
{
    if (construct == EXECUTE || construct == TASK)
        return KIND_OMP_TASK;
    if (construct >= MASKED)
        return KIND_OMP_WORK;
    if (construct >= BARRIER)
        return KIND_OMP_SYNC;
    return KIND_OMP;
}

/* What goes with the region of a parallel construct. That of a task has only a `body`. */
struct construct_info {
    tare_region_t body; /* its implicit task, or a task's omp:execute */
    tare_region_t join; /* its last barrier */
    uintptr_t address;  /* these two as in struct construct_place */
    tare_region_t enclosing;
};

/* By region. */
extern __attribute__((visibility("hidden"))) struct construct_info *construct_infos;

/* Maps that table and the one of joins.h, as the first construct_region does. False, with a
 * message, if memory has run out. */
bool constructs_start(void);

/* Each part is 0 where it is not known. */
struct construct_place {
    uintptr_t address;       /* lies in the construct's call, or starts its body */
    uintptr_t caller;        /* lies in the call, if `address` is the body */
    tare_region_t enclosing; /* the parallel region around it */
};

/* For a site_maker, since it is slow. Returns 0 if memory has run out. */
tare_region_t construct_region(enum construct construct, struct construct_place where);

/* `region`, or 0 if the budget leaves this call of a construct out. */
HOT tare_region_t within_budget(enum construct construct, tare_region_t region)
{
    enum {
        CONSTRUCT_PROBES = 2, /* its begin and its end */
        TASK_PROBES = 6       /* its creation, its span and its run */
    };
    struct budget *budget = &tare_this_thread->budget;

    if (!budget->is_on || construct_kind(construct) == KIND_OMP)
        return region;
    if (budget->is_left_out)
        return 0;
    if (construct == TASK)
        return budget_allows(budget, construct_infos[region].body, TASK_PROBES) ? region : 0;
    return budget_allows(budget, region, CONSTRUCT_PROBES) ? region : 0;
}
