#include "analysis/compensate/gain.h"

struct life {
    double start, end, gain, asleep;
    uint64_t job; /* equal for the ranks of one */
    bool only_waits;
};

typedef ARRAY(struct life) life_list;

/* Lives that overlap, directly or through others. */
struct group {
    double end, moved_end;
    double of_jobs; /* the sum of their gains, a job counting once */
    double asleep;  /* the most of one */
};

#define NO_GROUP ((struct group){-INFINITY, -INFINITY, 0, 0})

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct life *)a)->start, ((const struct life *)b)->start);
}

static int by_end(const void *a, const void *b)
{
    return COMPARE(((const struct life *)a)->end, ((const struct life *)b)->end);
}

static struct life life_of(const struct trace *trace, const struct clocks *clocks, uint32_t index,
                           const struct findings *findings)
{
    const struct trace_process *process = &trace->processes.items[index];
    bool is_rank = process->header.rank >= 0;
    double start = (double)clocks_time(clocks, index, process->start),
           end = (double)clocks_time(clocks, index, process->end);

    return (struct life){start - (double)(process->start - process_began(process)),
                         end,
                         findings->gain,
                         findings->asleep,
                         is_rank ? process->job : (UINT64_C(1) << 32) + index,
                         !is_rank && findings->ran < (end - start) / 2};
}

static life_list lives_of(const struct trace *trace, const struct clocks *clocks,
                          const struct findings *findings)
{
    life_list lives = {0};

    for (uint32_t i = 0; i < trace->processes.count; i++)
        if (!is_sampler(&trace->processes.items[i]))
            *PUSH(&lives) = life_of(trace, clocks, i, &findings[i]);
    /* One that mostly sleeps has waited only if another has ended meanwhile. */
    SORT(&lives, by_end);
    for (size_t i = 0; i < lives.count; i++)
        lives.items[i].only_waits &= i > 0 && lives.items[i - 1].end >= lives.items[i].start;
    SORT(&lives, by_start);
    return lives;
}

/* Side by side, their gains add up only if they have taken turns, as through a pipe. */
static void close_group(struct doubted *gain, struct group *group)
{
    if (group->end > -INFINITY) {
        gain->ns += group->end - group->moved_end;
        gain->more +=
            fmin(fmax(group->of_jobs - (group->end - group->moved_end), 0), group->asleep);
    }
    *group = NO_GROUP;
}

static struct doubted gain_of(const life_list *lives)
{
    struct tare_map jobs = {0};
    struct doubted gain = {0};
    struct group group = NO_GROUP;
    double of_waiters = 0;

    EACH (life, lives) {
        if (life->only_waits) {
            of_waiters = fmax(of_waiters, life->gain);
            continue;
        }
        if (life->start >= group.end)
            close_group(&gain, &group);
        group.end = fmax(group.end, life->end);
        group.moved_end = fmax(group.moved_end, life->end - life->gain);
        group.asleep = fmax(group.asleep, life->asleep);
        if (!(*map_at(&jobs, life->job, 0))++)
            group.of_jobs += life->gain;
    }
    close_group(&gain, &group);
    tare_map_free(&jobs);
    /* Their own work has come before, between or after that of the others, or else beside it. */
    return (struct doubted){gain.ns + of_waiters, of_waiters, gain.more};
}

struct run_gain run_gain_of(const struct trace *trace, const struct clocks *clocks,
                            const struct findings *findings)
{
    life_list lives = lives_of(trace, clocks, findings);
    struct run_gain run = {lives.count ? 0 : (double)clocks->end, gain_of(&lives)};

    EACH (life, &lives)
        run.duration = fmax(run.duration, life->end - lives.items->start);
    run.gain.ns = fmin(run.gain.ns, run.duration);
    free(lives.items);
    return run;
}
