#include "adapters/openmp/constructs.h"

#include <pthread.h>

#include "adapters/openmp/joins.h"
#include "base/log.h"
#include "base/table.h"
#include "format/openmp.h"

struct construct_info *construct_infos;

static const char *const names[] = {[PARALLEL] = OPENMP_PARALLEL,
                                    [TEAMS] = OPENMP_TEAMS,
                                    [IMPLICIT_TASK] = OPENMP_IMPLICIT_TASK,
                                    [EXECUTE] = OPENMP_EXECUTE,
                                    [THREAD] = OPENMP_THREAD,
                                    [IDLE] = OPENMP_IDLE,
                                    [TASK] = OPENMP_TASK,
                                    [BARRIER] = OPENMP_BARRIER,
                                    [TASKWAIT] = OPENMP_TASKWAIT,
                                    [TASKGROUP] = OPENMP_TASKGROUP,
                                    [LOCK] = "omp:lock",
                                    [CRITICAL] = "omp:critical",
                                    [ATOMIC] = "omp:atomic",
                                    [ORDERED] = "omp:ordered",
                                    [MASKED] = "omp:masked",
                                    [LOOP] = "omp:loop",
                                    [SECTIONS] = "omp:sections",
                                    [SINGLE] = OPENMP_SINGLE,
                                    [WORKSHARE] = "omp:workshare",
                                    [DISTRIBUTE] = "omp:distribute",
                                    [TASKLOOP] = "omp:taskloop",
                                    [SCOPE] = "omp:scope"};

static void map_tables(void)
{
    joins = table_map(JOIN_LISTS * sizeof *joins);
    if (joins)
        construct_infos = table_map((TRACE_NAMES_MAX + 1) * sizeof *construct_infos);
    if (!construct_infos)
        tare_log("OpenMP is not traced: out of memory");
}

bool constructs_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, map_tables);
    return construct_infos;
}

static tare_region_t region_at(enum construct construct, const struct code *place)
{
    if (!place->addresses[0])
        return tare_region_of_kind(names[construct], construct_kind(construct));
    return tare_code_region(names[construct], construct_kind(construct), place);
}

tare_region_t construct_region(enum construct construct, struct construct_place where)
{
    struct code place = {.addresses = {where.address}, .depth = 1, .caller = where.caller};

    if (!constructs_start())
        return 0;
    for (tare_region_t outer = where.enclosing; outer && place.depth < CODE_DEPTH_MAX;
         outer = construct_infos[outer].enclosing)
        place.addresses[place.depth++] = construct_infos[outer].address;

    tare_region_t region = region_at(construct, &place);
    if (construct == PARALLEL || construct == TEAMS)
        construct_infos[region] = (struct construct_info){.body = region_at(IMPLICIT_TASK, &place),
                                                          .join = region_at(BARRIER, &place),
                                                          .address = where.address,
                                                          .enclosing = where.enclosing};
    else if (construct == TASK)
        construct_infos[region].body = region_at(EXECUTE, &place);
    return region;
}
