/* What the OpenMP adapters write to a trace. No payload holds a time.
 *
 *   the thread that forks               each other thread of the team
 *   omp:parallel                        omp:thread
 *     omp:implicit_task  OPENMP_MEMBER    omp:implicit_task  OPENMP_MEMBER
 *       omp:loop                            omp:loop
 *       omp:barrier                         omp:barrier
 *                                         omp:idle
 *
 * A team's join is the last barrier of each implicit task; a team of one may have none. The runtime
 * tells the other members of the join only when it next needs them, so their barrier and their
 * implicit task end at the time at which member 0's barrier did.
 *
 * An explicit task is a span, omp:task, from its first start to its completion. Each stretch in
 * which a thread runs it is a region, omp:execute, often inside a barrier or a taskwait.
 *
 * Pausing and thinning can leave out any region, and its record with it.
 *
 * Ownership: it has only constants, layouts and tests of names, and allocates nothing.
 * Threads: any, and signal handlers. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "format/format.h"

/* A name is one of these, and then a space and the place in the program if that is known. Every
 * region of KIND_OMP_SYNC is a wait. */
#define OPENMP_PARALLEL "omp:parallel"
#define OPENMP_TEAMS "omp:teams" /* forks as omp:parallel does */
#define OPENMP_IMPLICIT_TASK "omp:implicit_task"
#define OPENMP_BARRIER "omp:barrier"
#define OPENMP_SINGLE "omp:single"
#define OPENMP_TASKWAIT "omp:taskwait"
#define OPENMP_TASKGROUP "omp:taskgroup"
#define OPENMP_TASK "omp:task"
#define OPENMP_EXECUTE "omp:execute"
#define OPENMP_THREAD "omp:thread"
#define OPENMP_IDLE "omp:idle"

static inline bool openmp_name_is(const char *name, const char *construct)
{
    size_t length = strlen(construct);

    return strncmp(name, construct, length) == 0 && (!name[length] || name[length] == ' ');
}

/* Whether a budget may leave the region out with its team. */
static inline bool openmp_is_detail(enum trace_kind kind, const char *name)
{
    return kind == KIND_OMP_WORK || kind == KIND_OMP_SYNC || kind == KIND_OMP_TASK ||
           (kind == KIND_OMP && openmp_name_is(name, OPENMP_IMPLICIT_TASK));
}

/* Whether a writer that leaves the region out must say so with an OPENMP_OMISSION. */
static inline bool openmp_needs_omission(enum trace_kind kind, const char *name)
{
    return kind != KIND_OMP_WORK && openmp_is_detail(kind, name);
}

/* GCC's code does not tell the runtime where a single ends, so that is recorded with no length. */
static inline bool openmp_is_untimed(const char *name, uint64_t total_time)
{
    return !total_time && openmp_name_is(name, OPENMP_SINGLE);
}

enum {
    /* struct openmp_member, right after an implicit task's begin. */
    OPENMP_MEMBER = TRACE_OPENMP_FIRST,

    /* struct openmp_arrival, right after a barrier's begin. Barriers belong together when their
     * process, team and ordinal are equal. A barrier without this record has the ordinal 0 in the
     * team of the innermost implicit task around it, and outside any it is the thread's alone. */
    OPENMP_ARRIVAL,

    /* uint64_t id: the thread has created the task whose span will have this id. */
    OPENMP_CREATION,

    /* uint64_t team, right after the begin of the region that forks it. */
    OPENMP_FORK,

    /* struct openmp_weight, before the begin of a thread's outermost implicit task. Under a budget,
     * a team is recorded with all its detail or with none, and this one stands for several. */
    OPENMP_WEIGHT,

    /* No payload, and only inside an implicit task. Between this record and the thread's next, a
     * pause or thinning has left out a wait, a task's run or an inner implicit task. That time
     * passes for the innermost region's own, so it is not known whether it was work or a wait. */
    OPENMP_OMISSION,
};

struct __attribute__((packed)) openmp_member {
    uint64_t team; /* one run of one parallel region; recurs only after 2^32 runs */
    uint16_t size, index;
};

struct openmp_weight {
    uint32_t teams;
    uint32_t sample; /* the name of its TALLY_SAMPLING */
};

/* The ordinal of a join whose team may be cancelled, so that its members' counts may differ. */
#define OPENMP_LAST_BARRIER (UINT32_MAX - 1)

struct __attribute__((packed)) openmp_arrival {
    struct openmp_member member;
    uint32_t ordinal; /* the team's barriers before this one */
};
