/* Keeps tare's cost within TARE_BUDGET. "Detail" is what may be left out for that: functions, waits
 * for locks, and what lies inside OpenMP teams.
 *
 * A thread counts its probes of detail, and knows what one costs. Every few hundred probes it
 * reviews that cost. If it is too high, the region that is being called gets an overrun, and a
 * region with several is switched off for good. slices.h keeps most OpenMP programs from getting
 * that far.
 *
 * Ownership: a budget is part of its thread, and it allocates nothing.
 * Threads: each uses its own, from signal handlers too. The overruns are shared, and atomic. */
#pragma once

#include <stdatomic.h>

#include "base/hot.h"
#include "timing/adapter.h"

/* All zero where there is no budget. */
struct budget {
    bool is_on;
    bool is_left_out;         /* the thread is between slices, where no OpenMP detail is recorded */
    uint32_t weight, sample;  /* as in struct openmp_weight */
    int32_t until_review;     /* probes */
    uint32_t interval;        /* probes from the latest review to the next */
    uint64_t probes;          /* from the start up to the next review */
    uint64_t start, reviewed; /* ticks */
    uint64_t random;          /* the state of budget_random */
};

enum {
    OVERRUNS_TO_SWITCH_OFF = 4,
    UNBUDGETED_PROBES = 1 << 14, /* so that a short run is recorded whole */
};

/* The overruns of each region, by handle. */
extern _Atomic uint8_t tare_overruns[TRACE_NAMES_MAX + 1];

void tare_budget_review(tare_region_t region);

HOT bool budget_has_switched_off(tare_region_t region)
{
    return atomic_load_explicit(&tare_overruns[region], memory_order_relaxed) >=
           OVERRUNS_TO_SWITCH_OFF;
}

/* Whether to record a call of a region of detail, which costs about so many probes. */
HOT bool budget_allows(struct budget *budget, tare_region_t region, int probes)
{
    if (!budget->is_on)
        return true;
    if (budget_has_switched_off(region))
        return false;
    if (RARELY((budget->until_review -= probes) < 0))
        tare_budget_review(region);
    return true;
}

/* From now on all detail is recorded, and each call stands only for itself. */
HOT void budget_reset_weight(struct budget *budget)
{
    budget->is_left_out = false;
    budget->weight = 1;
    budget->sample = 0;
}

/* The probes of detail so far. */
static inline uint64_t budget_spent(const struct budget *budget)
{
    return budget->probes - budget->until_review;
}

struct thread;
void budget_start(struct thread *thread, uint64_t now);
uint32_t budget_random(struct budget *budget, uint32_t below);

/* The fraction of `ticks` that so many probes take. */
double budget_cost_fraction(const struct thread *thread, double probes, uint64_t ticks);
