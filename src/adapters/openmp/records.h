/* Writes the records of format/openmp.h, for both OpenMP adapters.
 *
 * Ownership: it allocates nothing.
 * Threads: each thread writes to its own trace. */
#pragma once

#include "adapters/openmp/constructs.h"
#include "adapters/openmp/joins.h"
#include "format/openmp.h"

HOT void record_fork(uint64_t team)
{
    team = team_number(team);
    tare_emit(KIND_OMP, 0, OPENMP_FORK, 0, &team, sizeof team);
}

HOT void record_member(struct openmp_member member)
{
    member.team = team_number(member.team);
    tare_emit(KIND_OMP, 0, OPENMP_MEMBER, 0, &member, sizeof member);
}

HOT void record_creation(uint64_t id)
{
    tare_emit(KIND_OMP_TASK, tare_now(), OPENMP_CREATION, 0, &id, sizeof id);
}

/* `type` is TRACE_SPAN_BEGIN or TRACE_SPAN_END. */
HOT void record_task(unsigned type, tare_region_t region, uint64_t id, uint64_t ticks)
{
    if (region && region < TRACE_NAMES_MAX)
        tare_emit(KIND_OMP_TASK, ticks, type, 0, &(struct trace_span){region, id},
                  sizeof(struct trace_span));
}
