/* The region that stands for a construct at a place in the program. */
#pragma once

#include "timing/sites.h"
#include "timing/thread.h"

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

HOT enum trace_kind kind_of(enum construct construct)
{
    if (construct == EXECUTE || construct == TASK)
        return KIND_OMP_TASK;
    return construct >= MASKED ? KIND_OMP_WORK : construct >= BARRIER ? KIND_OMP_SYNC : KIND_OMP;
}

/* What lies inside a parallel region or a task, by the handle of that. */
extern __attribute__((visibility("hidden"))) struct companions {
    tare_region_t body; /* its implicit task, or a task's omp:execute */
    tare_region_t join;
    uintptr_t address;
    tare_region_t enclosing;
} * companions;

/* Maps that table and the one of joins.h, as the first construct_name does. False, with a message,
 * if memory has run out. */
bool constructs_start(void);

/* Each part is 0 where it is not known. */
struct construct_place {
    uintptr_t address;       /* lies in the construct's call, or starts its body */
    uintptr_t caller;        /* lies in the call, if `address` is the body */
    tare_region_t enclosing; /* the parallel region around it */
};

/* For a site's maker. */
tare_region_t construct_name(enum construct construct, struct construct_place where);

/* `region`, or 0 if the budget leaves this call of a construct out. */
HOT tare_region_t within_budget(enum construct construct, tare_region_t region)
{
    enum {
        TASK_PROBES = 6 /* its creation, its span and its run */
    };
    struct budget *budget = &tare_this_thread->budget;

    if (!budget->is_on || kind_of(construct) == KIND_OMP)
        return region;
    if (budget->is_left_out)
        return 0;
    return (construct == TASK ? budget_admits(budget, companions[region].body, TASK_PROBES)
                              : budget_admits(budget, region, 2))
               ? region
               : 0;
}
