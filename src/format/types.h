/* Sets of record types, as masks, so that nothing else needs to know their numbers.
 *
 * Ownership: it has only constants and a test of them.
 * Threads: any, and signal handlers. */
#pragma once

#include "format/mpi.h"
#include "format/openmp.h"

#define TRACE_TYPE(type) (UINT64_C(1) << (type))

#define ALL_TYPES UINT64_MAX
#define REGION_TYPES (TRACE_TYPE(TRACE_BEGIN) | TRACE_TYPE(TRACE_END))
#define SPAN_TYPES (TRACE_TYPE(TRACE_SPAN_BEGIN) | TRACE_TYPE(TRACE_SPAN_END))
#define POINT_TYPES (TRACE_TYPE(TRACE_MARK) | TRACE_TYPE(TRACE_VALUE) | TRACE_TYPE(TRACE_SAMPLE))
#define MESSAGE_TYPES (TRACE_TYPE(TRACE_MPI_LAST + 1) - TRACE_TYPE(TRACE_MPI_FIRST))
#define TEAM_TYPES                                                                                 \
    (TRACE_TYPE(OPENMP_MEMBER) | TRACE_TYPE(OPENMP_ARRIVAL) | TRACE_TYPE(OPENMP_FORK))

/* Their payload starts with a name. */
#define NAMED_TYPES (SPAN_TYPES | POINT_TYPES | TRACE_TYPE(TRACE_CALLER))

/* tare's notes about the recording. All else is what the program did. */
#define NOTE_TYPES                                                                                 \
    (TRACE_TYPE(TRACE_STALL) | TRACE_TYPE(TRACE_COST) | TRACE_TYPE(TRACE_PAUSED) |                 \
     TRACE_TYPE(TRACE_THREAD) | TRACE_TYPE(TRACE_THREAD_END) | TRACE_TYPE(TRACE_CALLS) |           \
     TRACE_TYPE(TRACE_CALLER) | TRACE_TYPE(OPENMP_WEIGHT) | TRACE_TYPE(OPENMP_OMISSION) |          \
     TRACE_TYPE(TRACE_READING) | TRACE_TYPE(TRACE_GAP))
#define PROGRAM_TYPES (~NOTE_TYPES)

static inline bool is_type(unsigned type, uint64_t types)
{
    return types >> type & 1;
}
