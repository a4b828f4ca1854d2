/* Under a budget, OpenMP's detail is recorded in one slice of each cycle, chosen at random, and
 * stands for the whole cycle. A slice is a row of short outermost teams or, inside a long one, of
 * barriers. The master chooses, and tells the team through tare_slice. Only a process with one such
 * master has slices. */
#pragma once

#include "timing/budget.h"

enum {
    SLICE_LENGTH = 64, /* teams or barriers; the first of a slice finds the caches cold */
    FIRST_TEAMS = 4,   /* of each parallel region, which are always recorded */
};

struct cycle {
    uint32_t slices, slice, chosen;
    uint64_t start;
    uint64_t detail_probes; /* that recording all of it would have cost */
};

/* Teams or barriers whose time is being taken. */
struct stretch {
    struct usage *usage; /* NULL if there is none */
    uint64_t start, spent;
    uint32_t weight;
};

/* Of the master. */
struct slices {
    struct cycle teams, barriers;
    uint32_t teams_in_slice;
    bool is_leaving_out; /* the latest team was left out */
    struct stretch team, phase, next_phase;
};

/* Written only where detail is recorded, so between slices all threads have it in their caches. */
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
void tare_slices_turn(uint64_t now);

/* `barriers` is the team's count. */
void tare_slices_join(uint32_t barriers, uint64_t now);

/* From now on all detail is recorded. */
void tare_slices_end(void);

/* The calling thread's detail has this weight from `ticks` on, or with 0 from its latest event. */
void tare_weigh(uint32_t weight, uint32_t sample, uint64_t ticks);

/* In the child of a fork. */
void slices_forget(void);
