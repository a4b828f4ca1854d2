/* Makes short lists, for --functions and for GCC, that leave out the functions that are too hot
 * and none that is worth keeping.
 *
 * Ownership: the caller frees `list`. `missing` belongs to the trace.
 * Threads: one thread at a time. */
#pragma once

#include "function_costs.h"

struct exclusion_list {
    char *list;          /* from malloc; NULL if it would name nothing */
    uint64_t calls;      /* that it leaves out, at least */
    const char *missing; /* the hottest function that it fails to leave out, or NULL */
};

/* For --functions. It goes on from `given`, the filter of this run, which may be NULL. */
struct exclusion_list exclusions_for_filter(const struct function_costs *costs, const char *given);

/* For GCC's -finstrument-functions-exclude-function-list. It has nothing of the standard library,
 * which is better left out by its folder. */
struct exclusion_list exclusions_for_gcc(const struct function_costs *costs);
