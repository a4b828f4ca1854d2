#include "adapters/openmp/constructs.h"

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
                  [SINGLE] = {OPENMP_SINGLE, KIND_OMP_WORK},
                  [WORKSHARE] = {"omp:workshare", KIND_OMP_WORK},
                  [DISTRIBUTE] = {"omp:distribute", KIND_OMP_WORK},
                  [TASKLOOP] = {"omp:taskloop", KIND_OMP_WORK},
                  [SCOPE] = {"omp:scope", KIND_OMP_WORK}};

static tare_region_t region_at(enum construct construct, const struct code *place)
{
    return place->addresses[0]
               ? tare_code_region(constructs[construct].name, constructs[construct].kind, place)
               : tare_region_of_kind(constructs[construct].name, constructs[construct].kind);
}

tare_region_t construct_name(enum construct construct, struct construct_place where)
{
    struct code place = {.addresses = {where.address}, .depth = 1, .caller = where.caller};

    for (tare_region_t outer = where.enclosing; outer && place.depth < CODE_DEPTH_MAX;
         outer = companions[outer].enclosing)
        place.addresses[place.depth++] = companions[outer].address;

    tare_region_t region = region_at(construct, &place);
    if (construct == PARALLEL || construct == TEAMS)
        companions[region] = (struct companions){.body = region_at(IMPLICIT_TASK, &place),
                                                 .join = region_at(BARRIER, &place),
                                                 .address = where.address,
                                                 .enclosing = where.enclosing};
    else if (construct == TASK)
        companions[region].body = region_at(EXECUTE, &place);
    return region;
}
