/* The region that stands for a construct at a place in the program. */
#pragma once

#include "adapters/symbols/sites.h"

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
    SCOPE
};

/* What lies inside a parallel region or a task, by the handle of that. */
extern __attribute__((visibility("hidden"))) struct companions {
    tare_region_t body; /* its implicit task, or a task's omp:execute */
    tare_region_t join;
    const char *function;
} companions[TRACE_NAMES_MAX + 1];

enum {
    CONSTRUCT_SHIFT = 58
};

tare_region_t name_construct(uint64_t key, const void *enclosing);

/* `enclosing` is the parallel region around it, or 0. */
HOT tare_region_t construct_region(enum construct construct, const void *address,
                                   tare_region_t enclosing)
{
    return site_region((uint64_t)(construct + 1) << CONSTRUCT_SHIFT | (uintptr_t)address,
                       name_construct, &companions[enclosing]);
}
