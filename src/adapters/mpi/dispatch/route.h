/* Finds, at the first call, where each MPI call would have gone without tare. A route has that
 * answer for all of MPI's names.
 *
 * Ownership: routes are never changed or freed, and the libraries that they lead to stay loaded.
 * Threads: any thread may call it. Only the first call from an object waits for the loader's
 * lock. */
#pragma once

#include <stdint.h>

#include "adapters/mpi/interface.h"
#include "base/hot.h"

struct route {
    const struct route *older;
    uintptr_t start, end; /* the callers that it serves, unless it is the global one */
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

    if (route && route->targets[index].next)
        return &route->targets[index];
    return target_find(index, caller);
}
