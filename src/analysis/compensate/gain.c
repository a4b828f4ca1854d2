#include "analysis/compensate/gain.h"

#include <assert.h>

struct process_life {
    double start, end, gain, asleep;
    uint64_t job;    /* equal for the ranks of one MPI job; any other process has its own */
    bool only_waits; /* for other processes */
};

typedef ARRAY(struct process_life) life_list;

/* Lives that overlap, directly or through others. */
struct overlapping_lives {
    double end, moved_end;
    double of_jobs; /* the sum of their gains, a job counting once */
    double asleep;  /* the most of one process */
};

#define NO_GROUP ((struct overlapping_lives){.end = -INFINITY, .moved_end = -INFINITY})
#define FIRST_OWN_JOB (UINT64_C(1) << 32) /* above the numbers of MPI jobs */

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct process_life *)a)->start,
                   ((const struct process_life *)b)->start);
}

static int by_end(const void *a, const void *b)
{
    return COMPARE(((const struct process_life *)a)->end, ((const struct process_life *)b)->end);
}

static struct process_life life_of(const struct trace *trace, const struct clocks *clocks,
                                   uint32_t index, const struct process_findings *findings)
{
    const struct trace_process *process = &trace->processes.items[index];
    bool is_rank = process->header.rank >= 0;
    double start = (double)clocks_time(clocks, index, process->start);
    double end = (double)clocks_time(clocks, index, process->end);
    double before_first_probe = (double)(process->start - process_began(process));

    return (struct process_life){.start = start - before_first_probe,
                                 .end = end,
                                 .gain = findings->gain,
                                 .asleep = findings->asleep,
                                 .job = is_rank ? process->job : FIRST_OWN_JOB + index,
                                 .only_waits = !is_rank && findings->ran < (end - start) / 2};
}

/* Sorted by start. */
static life_list lives_of(const struct trace *trace, const struct clocks *clocks,
                          const struct process_findings *findings)
{
    life_list lives = {0};

    for (uint32_t i = 0; i < trace->processes.count; i++)
        if (!is_sampler(&trace->processes.items[i]))
            *PUSH(&lives) = life_of(trace, clocks, i, &findings[i]);
    /* One that mostly sleeps has waited only if another has ended meanwhile. */
    SORT(&lives, by_end);
    for (size_t i = 0; i < lives.count; i++)
        if (i == 0 || lives.items[i - 1].end < lives.items[i].start)
            lives.items[i].only_waits = false;
    SORT(&lives, by_start);
    return lives;
}

/* Adds the gain of processes that ran side by side. Their own gains add up only if they have taken
 * turns, as through a pipe, so that goes into the doubt. */
static void close_group(struct bounded_ns *gain, struct overlapping_lives *group)
{
    if (group->end > -INFINITY) {
        gain->ns += group->end - group->moved_end;
        gain->more +=
            fmin(fmax(group->of_jobs - (group->end - group->moved_end), 0), group->asleep);
    }
    *group = NO_GROUP;
}

static struct bounded_ns gain_of(const life_list *lives)
{
    struct tare_map jobs = {0};
    struct bounded_ns gain = {0};
    struct overlapping_lives group = NO_GROUP;
    double of_waiters = 0;

    EACH (life, lives) {
        assert(life == lives->items || life[-1].start <= life->start);
        if (life->only_waits) {
            of_waiters = fmax(of_waiters, life->gain);
            continue;
        }
        if (life->start >= group.end)
            close_group(&gain, &group);
        group.end = fmax(group.end, life->end);
        group.moved_end = fmax(group.moved_end, life->end - life->gain);
        group.asleep = fmax(group.asleep, life->asleep);
        uint64_t *is_counted = map_at(&jobs, life->job, 0);
        if (!*is_counted)
            group.of_jobs += life->gain;
        *is_counted = true;
    }
    close_group(&gain, &group);
    tare_map_free(&jobs);
    /* A waiter's gain counts only if its work did not run beside that of the others. */
    return (struct bounded_ns){.ns = gain.ns + of_waiters, .less = of_waiters, .more = gain.more};
}

struct run_gain run_gain_of(const struct trace *trace, const struct clocks *clocks,
                            const struct process_findings *findings)
{
    life_list lives = lives_of(trace, clocks, findings);
    struct run_gain run = {.duration = lives.count ? 0 : (double)clocks->end,
                           .gain = gain_of(&lives)};

    EACH (life, &lives)
        run.duration = fmax(run.duration, life->end - lives.items->start);
    run.gain.ns = fmin(run.gain.ns, run.duration);
    free(lives.items);
    return run;
}
