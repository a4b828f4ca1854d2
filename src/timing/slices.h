/* Under a budget, only a sample of OpenMP's detail is recorded. The run is cut into slices, each of
 * SLICE_LENGTH short outermost teams or, inside a long team, of as many barriers. Several slices
 * form a cycle. One slice of each cycle, chosen at random, is recorded, and its weight is the
 * number of slices for which it stands. The others have the weight 0, and are left out.
 *
 * Ownership: the state is part of the master's thread, and its sums are tallies.
 * Threads: the master chooses, and its team reads tare_slice. If a second master appears, slicing
 * ends. Each thread calls tare_set_weight for itself. */
#pragma once

#include "timing/budget.h"

enum {
    SLICE_LENGTH = 64, /* teams or barriers; the first of a slice finds the caches cold */
    FIRST_TEAMS = 4,   /* of each parallel region, which are always recorded */
};

struct cycle {
    uint32_t slices; /* how many it has */
    uint32_t slice;  /* the current one */
    uint32_t chosen; /* the one that is recorded */
    uint64_t start;
    uint64_t detail_probes; /* that recording all of it would have cost */
};

/* One team, or one slice of barriers, whose time is being measured. */
struct stretch {
    struct usage *usage;   /* NULL if there is none */
    uint64_t start, spent; /* the time and budget_spent when it began */
    uint32_t weight;
};

/* Of the master. */
struct slices {
    struct cycle teams, barriers;
    uint32_t teams_in_slice;
    bool is_leaving_out;                    /* the latest team was left out */
    struct stretch team, phase, next_phase; /* a phase is a slice of barriers */
};

/* What the master has chosen. It is written only when it changes, so it stays in every thread's
 * cache while teams are left out. */
extern struct tare_slice {
    _Alignas(128) _Atomic uint32_t weight; /* 0 leaves the detail out */
    _Atomic uint32_t sample;               /* 0 without a budget */
    _Atomic bool has_ended;
} tare_slice;

/* For the master of an outermost team, if it has a budget. `task` is the implicit task. Returns the
 * weight. */
uint32_t tare_slices_fork(tare_region_t task, uint64_t now);

/* Before each SLICE_LENGTH-th barrier of a team of weight 1. `name` is not that of any task. */
void tare_slices_choose(tare_region_t name);

/* After that barrier, where the slice begins. */
void tare_slices_start_phase(uint64_t now);

/* `barriers` is the team's count. */
void tare_slices_join(uint32_t barriers, uint64_t now);

/* From now on all detail is recorded. */
void tare_slices_end(void);

/* The calling thread's detail has this weight from `ticks` on, or with 0 from its latest event. */
void tare_set_weight(uint32_t weight, uint32_t sample, uint64_t ticks);

/* In the child of a fork. */
void slices_forget(void);
