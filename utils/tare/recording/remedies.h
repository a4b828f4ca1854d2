/* Short lists that leave out a burden's hot functions, and none that is worth keeping. */
#pragma once

#include "burden.h"

struct remedy {
    char *list;          /* from malloc; NULL if it would name nothing */
    uint64_t calls;      /* that it leaves out, at least */
    const char *missing; /* the hottest function that it does not, or NULL */
};

/* For --functions. It goes on from `given`, the filter of this run, which may be NULL. */
struct remedy remedy_filter(const struct burden *burden, const char *given);

/* For GCC's -finstrument-functions-exclude-function-list. It has nothing of the standard library,
 * which is better left out by its folder. */
struct remedy remedy_gcc(const struct burden *burden);
