#include "timing/slices.h"

#include "record/control.h"
#include "record/settings.h"
#include "timing/general.h"
#include "timing/left_out.h"
#include "timing/tallies.h"

/* Costs are in probes, as LULESH on libomp shows them. */
enum {
    CYCLE_MAX = 256,     /* slices */
    TEAM_DETAIL = 36,    /* for a team's tasks and its join, with the cache misses of its threads */
    LONG_TEAM = 1 << 16, /* a team that lasts so long is sliced by its barriers */
};

/* Of the budget. Where teams are short, the runtime's support for tools alone can take most of
 * it. */
#define FRACTION_FOR_SLICES 0.1

struct tare_slice tare_slice = {.weight = 1};
static struct thread *_Atomic master;

static void publish(uint32_t weight, uint32_t sample)
{
    if (atomic_load_explicit(&tare_slice.weight, memory_order_relaxed) != weight)
        atomic_store_explicit(&tare_slice.weight, weight, memory_order_relaxed);
    if (weight && atomic_load_explicit(&tare_slice.sample, memory_order_relaxed) != sample)
        atomic_store_explicit(&tare_slice.sample, sample, memory_order_relaxed);
}

void tare_slices_end(void)
{
    if (!tare_slice.has_ended)
        tare_slice.has_ended = true;
}

static void start_cycle(struct thread *thread, struct cycle *cycle, uint64_t now)
{
    double needed = budget_cost_fraction(thread, (double)cycle->detail_probes, now - cycle->start) /
                    (FRACTION_FOR_SLICES * settings.budget);
    bool is_unbudgeted = budget_spent(&thread->budget) < UNBUDGETED_PROBES;
    uint32_t slices = is_unbudgeted ? 1 : (uint32_t)MIN(needed + 1, CYCLE_MAX);

    *cycle = (struct cycle){
        .slices = slices, .chosen = budget_random(&thread->budget, slices), .start = now};
}

static void next_slice(struct thread *thread, struct cycle *cycle, uint64_t now)
{
    if (++cycle->slice >= cycle->slices)
        start_cycle(thread, cycle, now);
}

static uint32_t weight_in(const struct cycle *cycle)
{
    return cycle->slice == cycle->chosen ? cycle->slices : 0;
}

static __attribute__((noinline)) struct usage *start_sampling(tare_region_t name)
{
    struct thread *thread = general_enter();
    struct usage *usage = thread ? general_usage(thread, name) : NULL;

    if (usage && !usage->sampling)
        usage->sampling = tally_add(thread, TALLY_SAMPLING, name, 0);
    if (thread)
        general_leave(thread);
    return usage && usage->sampling ? usage : NULL;
}

HOT struct usage *sampled_usage(const struct thread *thread, tare_region_t name)
{
    struct usage *usage = name < thread->usage_count ? thread->usages[name] : NULL;

    return RARELY(!usage || !usage->sampling) ? start_sampling(name) : usage;
}

HOT struct stretch choose_stretch(struct usage *usage, uint32_t weight)
{
    struct stretch stretch = {.usage = usage, .weight = usage ? weight : 1};

    publish(stretch.weight, usage ? usage->region : 0);
    return stretch;
}

HOT void start_stretch(const struct thread *thread, struct stretch *stretch, struct stretch chosen,
                       uint64_t now)
{
    *stretch = (struct stretch){.usage = chosen.usage,
                                .start = now,
                                .spent = budget_spent(&thread->budget),
                                .weight = chosen.weight};
}

/* A team counts as long if its detail costs at most a fifth of the budget, or if it can be sliced
 * by its barriers. */
static void note_cost(const struct thread *thread, struct usage *usage, uint64_t probes)
{
    double long_probes = MIN((double)probes * 5 / settings.budget, LONG_TEAM);

    usage->detail_probes = probes;
    usage->long_ticks = (uint64_t)(long_probes * thread->overlap.cost.region_milliticks / 1000);
}

HOT void end_stretch(struct thread *thread, struct stretch *stretch, uint32_t calls, uint64_t now)
{
    if (!stretch->usage)
        return;
    struct trace_tally *sampling = stretch->usage->sampling;
    uint64_t ticks = count_stretch(stretch, calls, now);

    if (stretch->weight) {
        sampling->sampled_calls += (uint64_t)calls * stretch->weight;
        sampling->sampled_ticks += ticks * stretch->weight;
        if (calls == SLICE_LENGTH || stretch == &thread->slices.team)
            note_cost(thread, stretch->usage, budget_spent(&thread->budget) - stretch->spent);
    }
    stretch->usage = NULL;
}

static bool is_only_master(struct thread *thread)
{
    struct thread *first = NULL;

    if (RARELY(master != thread) && !atomic_compare_exchange_strong(&master, &first, thread))
        tare_slices_end();
    return !atomic_load_explicit(&tare_slice.has_ended, memory_order_relaxed);
}

uint32_t tare_slices_fork(tare_region_t task, uint64_t now)
{
    struct thread *thread = tare_this_thread;
    struct slices *slices = &thread->slices;

    slices->is_leaving_out = false;
    if (RARELY(!is_only_master(thread))) {
        if (master == thread)
            publish(1, 0);
        return 1;
    }
    struct usage *usage =
        switched_off(thread, control_mask(KIND_OMP)) ? NULL : sampled_usage(thread, task);
    uint32_t weight = 1;
    if (usage && !is_always_recorded(usage)) {
        if (slices->teams_in_slice++ % SLICE_LENGTH == 0)
            next_slice(thread, &slices->teams, now);
        slices->teams.detail_probes += usage->detail_probes;
        weight = weight_in(&slices->teams);
    }
    start_stretch(thread, &slices->team, choose_stretch(usage, weight), now);
    if (usage && weight)
        thread->budget.probes += TEAM_DETAIL;
    slices->is_leaving_out = !weight;
    return weight;
}

void tare_slices_choose(tare_region_t name)
{
    struct thread *thread = tare_this_thread;
    struct slices *slices = &thread->slices;
    uint64_t now = tare_now();

    slices->next_phase.usage = NULL;
    if (!thread->budget.is_on || !is_only_master(thread))
        return;
    struct usage *usage =
        switched_off(thread, control_mask(KIND_OMP)) ? NULL : sampled_usage(thread, name);
    if (usage)
        slices->barriers.detail_probes += usage->detail_probes;
    next_slice(thread, &slices->barriers, now);
    /* A region's first phase is always recorded, or its estimates might have no sample. */
    slices->next_phase =
        choose_stretch(usage, usage && usage->sampling->calls ? weight_in(&slices->barriers) : 1);
}

void tare_slices_start_phase(uint64_t now)
{
    struct thread *thread = tare_this_thread;

    if (!thread->budget.is_on)
        return;
    end_stretch(thread, &thread->slices.phase, SLICE_LENGTH, now);
    start_stretch(thread, &thread->slices.phase, thread->slices.next_phase, now);
}

void tare_slices_join(uint32_t barriers, uint64_t now)
{
    struct thread *thread = tare_this_thread;

    end_stretch(thread, &thread->slices.phase, barriers % SLICE_LENGTH, now);
    end_stretch(thread, &thread->slices.team, 1, now);
}

void slices_forget(void)
{
    master = NULL;
    tare_slice = (struct tare_slice){.weight = 1};
}

void tare_set_weight(uint32_t weight, uint32_t sample, uint64_t ticks)
{
    struct thread *thread = thread_attach();

    if (!thread || !thread->budget.is_on)
        return;
    thread->budget.weight = weight;
    thread->budget.sample = weight ? sample : 0;
    thread->budget.is_left_out = !weight;
    if (!weight)
        tally_around_samples(thread);
    if (thread->writes_events)
        tare_emit(KIND_OMP, ticks, OPENMP_WEIGHT, 0, &(struct openmp_weight){weight, sample},
                  sizeof(struct openmp_weight));
}
