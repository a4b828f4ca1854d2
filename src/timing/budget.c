#include "timing/budget.h"

#include <sys/param.h>

#include "base/clock.h"
#include "record/control.h"
#include "record/settings.h"
#include "timing/frames.h"
#include "timing/general.h"
#include "timing/tracing.h"

enum {
    REVIEW_PROBES = 256 /* on average; a fixed number could keep step with a loop */
};

/* Of the budget. The rest is for the probes that are always recorded. */
#define FRACTION_FOR_DETAIL 0.6

_Atomic uint8_t tare_overruns[TRACE_NAMES_MAX + 1];

/* A linear congruential generator, with Knuth's constants for 64 bits. */
uint32_t budget_random(struct budget *budget, uint32_t below)
{
    budget->random = budget->random * 6364136223846793005 + 1442695040888963407;
    return (budget->random >> 32) * below >> 32;
}

double budget_cost_fraction(const struct thread *thread, double probes, uint64_t ticks)
{
    return probes * thread->overlap.cost.region_milliticks / 1000 / (double)MAX(ticks, 1);
}

void budget_start(struct thread *thread, uint64_t now)
{
    thread->budget = (struct budget){
        .is_on = settings.budget > 0, .weight = 1, .start = now, .reviewed = now, .random = now};
}

static void note_switched_off(void *handle)
{
    const struct region *region = registry_get(*(tare_region_t *)handle);

    recorder_note_switched_off(region->handle, region->name, region->kind, region->code);
}

static void count_overrun(struct thread *thread, tare_region_t region)
{
    uint64_t since = tare_clock_ticks();

    if (++tare_overruns[region] != OVERRUNS_TO_SWITCH_OFF)
        return;
    tracing_define(thread, region);
    process_run_locked(note_switched_off, &region);
    tracing_stalled(thread, since);
}

static bool is_over(const struct thread *thread, double probes, uint64_t ticks)
{
    return budget_cost_fraction(thread, probes, ticks) > FRACTION_FOR_DETAIL * settings.budget;
}

/* Calls that a pause leaves out are not counted, or they would be switched off for good. */
static bool is_switched_on(const struct thread *thread, tare_region_t handle)
{
    const struct region *region = registry_get(handle);

    return region && !switched_off(thread, control_mask(region->kind));
}

/* The region of each review is a sample of the calls, so the most frequent are switched off
 * first. */
void tare_budget_review(tare_region_t region)
{
    struct thread *thread = general_enter();

    if (!thread)
        return;
    struct budget *budget = &thread->budget;
    uint64_t now = tare_clock_ticks();
    double budgeted = (double)budget_spent(budget) - 2 * UNBUDGETED_PROBES;
    /* An overrun needs the cost to be too high both over the whole run and of late. */
    if (!is_switched_on(thread, region))
        budget->probes -= budget->interval;
    else if (is_over(thread, budgeted, now - budget->start) &&
             is_over(thread, budget->interval, now - budget->reviewed))
        count_overrun(thread, region);
    budget->reviewed = now;
    budget->interval = REVIEW_PROBES / 2 + budget_random(budget, REVIEW_PROBES);
    budget->probes += budget->interval;
    budget->until_review += (int32_t)budget->interval;
    general_leave(thread);
}
