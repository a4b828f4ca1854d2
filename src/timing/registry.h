/* The names of the process's regions. A handle is a name's position in the order of registration,
 * from 1. A name is "reserved" when only an event such as region:NAME:calls has mentioned it, and
 * "claimed" once the program or an adapter uses it.
 *
 * Ownership: names are copied, and a region never moves and is never released.
 * Threads: any, and signal handlers. Only adding a name takes the lock, which also guards
 * `finished` and `counts`. */
#pragma once

#include "timing/adapter.h"

/* The sums of one region's calls. Times are in ticks. */
struct totals {
    uint64_t calls, total, self, min, max;
    uint64_t probes;    /* ends of regions within `total`, its own included */
    uint64_t cut_short; /* calls that did not get their own end */
};

#define NO_TOTALS ((struct totals){.min = UINT64_MAX})

struct region {
    struct totals finished;     /* of threads that have exited */
    struct trace_count *counts; /* by counter, for TARE_REPORT; or NULL */
    struct region *next_in_bucket;
    const char *code; /* if the name is still to be looked up: see format/code.h */
    tare_region_t handle;
    enum trace_kind kind;
    _Atomic bool claimed;
    bool warned; /* of an end without a begin */
    char name[];
};

/* Stands for every name that could not be registered. Its calls are counted as lost. */
#define REGION_REFUSED ((tare_region_t)TRACE_NAMES_MAX)

/* Neither needs the lock. NULL for what is not a handle. */
struct region *registry_get(tare_region_t handle);
uint32_t registry_count(void);

/* Rises whenever a name is claimed. */
uint32_t registry_claims(void);

/* Called on the spare stack, without the lock, when the program first uses a name of its own. */
extern void (*_Atomic registry_watcher)(tare_region_t handle);

/* A handle for an event, which leaves the kind to whoever claims the name. */
tare_region_t registry_reserve(const char *name);

/* As tare_region_of_kind. `code` is kept with a new name, and may be NULL. */
tare_region_t registry_claim(const char *name, enum trace_kind kind, const char *code);

/* Reads the pages that looking a name up may need, so that they do not fault later. */
void registry_touch(void);

void totals_add(struct totals *sum, const struct totals *more);
