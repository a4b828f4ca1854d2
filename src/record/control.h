/* Decides which calls are recorded. Kinds of region can be switched on and off, by TARE_KINDS
 * and `tare ctl`. Thinning traces only some of a region's calls, by TARE_SKIP, TARE_EVERY and
 * TARE_MAX_CALLS.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread may call it once the settings are loaded, also from a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "format/writer.h"

/* `tare ctl` appends each change to this file of the trace, for processes that start later. */
#define CONTROL_FILE "control"

struct control_change {
    uint16_t off, on; /* bits of CONTROL_SWITCHES to set, and to clear */
};

#define TARE_KINDS_WANTED                                                                          \
    "a list of user, functions, omp, omp-parallel, omp-work, omp-sync, omp-tasks, mpi and "        \
    "pthreads"

/* A list such as "user,mpi" as a mask of kinds. */
int tare_parse_kinds(const char *text, uint64_t *kinds);

/* `switches` after the changes in a trace's CONTROL_FILE. */
uint32_t control_apply_stored(const char *folder, uint32_t switches);

/* The bits of a control word that leave out this kind. */
static inline uint32_t control_mask(enum trace_kind kind)
{
    return CONTROL_PAUSED | 1u << kind;
}

bool thinning_is_on(void);
bool thinning_covers(const char *name); /* whether TARE_THIN selects this region */

/* Whether a region's call is traced, when its thread has begun `earlier` before it. */
bool thinning_keeps(uint64_t earlier);
