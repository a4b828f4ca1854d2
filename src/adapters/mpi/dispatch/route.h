/* Finds, at the first call, where each call would have gone without tare. */
#pragma once

#include <stdint.h>

#include "adapters/mpi/interface.h"
#include "base/hot.h"

/* For the callers at some addresses. Routes are never changed or freed. */
struct route {
    const struct route *older;
    uintptr_t start, end;
    struct target targets[2 * CALL_COUNT]; /* MPI_, and then PMPI_ */
};

#pragma GCC visibility push(hidden)

/* Set if MPI is in the global scope, where all callers find the same. */
extern const struct route *_Atomic global_route;

const struct target *target_find(unsigned index, const void *caller);

#pragma GCC visibility pop

HOT const struct target *target_of(unsigned index, const void *caller)
{
    const struct route *route = global_route;

    return route && route->targets[index].next ? &route->targets[index]
                                               : target_find(index, caller);
}
