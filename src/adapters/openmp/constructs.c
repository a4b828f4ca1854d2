#include "adapters/openmp/constructs.h"

#include "format/code.h"
#include "format/openmp.h"

struct companions companions[TRACE_NAMES_MAX + 1];

static const struct {
    const char *name;
    enum trace_kind kind;
} constructs[] = {[PARALLEL] = {OPENMP_PARALLEL, KIND_OMP},
                  [TEAMS] = {OPENMP_TEAMS, KIND_OMP},
                  [IMPLICIT_TASK] = {OPENMP_IMPLICIT_TASK, KIND_OMP},
                  [EXECUTE] = {OPENMP_EXECUTE, KIND_OMP_TASK},
                  [THREAD] = {OPENMP_THREAD, KIND_OMP},
                  [IDLE] = {OPENMP_IDLE, KIND_OMP},
                  [TASK] = {OPENMP_TASK, KIND_OMP_TASK},
                  [BARRIER] = {OPENMP_BARRIER, KIND_OMP_SYNC},
                  [TASKWAIT] = {OPENMP_TASKWAIT, KIND_OMP_SYNC},
                  [TASKGROUP] = {OPENMP_TASKGROUP, KIND_OMP_SYNC},
                  [LOCK] = {"omp:lock", KIND_OMP_SYNC},
                  [CRITICAL] = {"omp:critical", KIND_OMP_SYNC},
                  [ATOMIC] = {"omp:atomic", KIND_OMP_SYNC},
                  [ORDERED] = {"omp:ordered", KIND_OMP_SYNC},
                  [MASKED] = {"omp:masked", KIND_OMP_WORK},
                  [LOOP] = {"omp:loop", KIND_OMP_WORK},
                  [SECTIONS] = {"omp:sections", KIND_OMP_WORK},
                  [SINGLE] = {"omp:single", KIND_OMP_WORK},
                  [WORKSHARE] = {"omp:workshare", KIND_OMP_WORK},
                  [DISTRIBUTE] = {"omp:distribute", KIND_OMP_WORK},
                  [TASKLOOP] = {"omp:taskloop", KIND_OMP_WORK},
                  [SCOPE] = {"omp:scope", KIND_OMP_WORK}};

static tare_region_t region_at(enum construct construct, uintptr_t address, tare_region_t enclosing)
{
    uintptr_t addresses[CODE_DEPTH_MAX] = {address};
    size_t count = 1;

    if (!address)
        return tare_region_of_kind(constructs[construct].name, constructs[construct].kind);
    for (; enclosing && count < CODE_DEPTH_MAX; enclosing = companions[enclosing].enclosing)
        if (companions[enclosing].address)
            addresses[count++] = companions[enclosing].address;
    return tare_code_region(constructs[construct].name, constructs[construct].kind, addresses,
                            count);
}

tare_region_t construct_name(enum construct construct, uintptr_t address, tare_region_t enclosing)
{
    tare_region_t region = region_at(construct, address, enclosing);

    /* Handles rise, so this keeps a chain of enclosing regions from ever closing. */
    tare_region_t outer = enclosing < region ? enclosing : 0;
    if (construct == PARALLEL || construct == TEAMS)
        companions[region] =
            (struct companions){region_at(IMPLICIT_TASK, address, enclosing),
                                region_at(BARRIER, address, enclosing), address, outer};
    else if (construct == TASK)
        companions[region].body = region_at(EXECUTE, address, enclosing);
    return region;
}
