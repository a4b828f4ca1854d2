#include "analysis/edges/polls.h"

#include <assert.h>
#include <math.h>
#include <sys/param.h>

#include "analysis/memory.h"

enum {
    RUNS_MAX = 4096
};

static double polls_until(const struct poll_history *polls, double time)
{
    const struct poll_run *runs = polls->runs.items;
    size_t low = 0, high = polls->runs.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((double)runs[middle].begin < time)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return 0;
    const struct poll_run *run = &runs[low - 1];
    double earlier = low > 1 ? (double)run[-1].polled : 0;
    double within = (double)run->polled - earlier;
    if (time >= (double)run->end)
        return earlier + within;
    return earlier + rint(within * (time - (double)run->begin) / (double)(run->end - run->begin));
}

static void merge_neighbours(struct poll_history *polls)
{
    struct poll_run *runs = polls->runs.items;

    assert(polls->runs.count % 2 == 0);
    polls->runs.count /= 2;
    for (size_t i = 0; i < polls->runs.count; i++)
        runs[i] = (struct poll_run){.begin = runs[2 * i].begin,
                                    .end = runs[2 * i + 1].end,
                                    .polled = runs[2 * i + 1].polled};
}

void polls_add(struct poll_history *polls, int64_t begin, struct point end)
{
    struct poll_run last = {0};

    if (polls->runs.count == RUNS_MAX)
        merge_neighbours(polls);
    if (polls->runs.count)
        last = polls->runs.items[polls->runs.count - 1];
    else
        polls->first = end;
    struct poll_run run = {.begin = MAX(begin, last.end), .polled = last.polled};
    run.end = MAX((int64_t)end.time, run.begin);
    run.polled += run.end - run.begin;
    *PUSH(&polls->runs) = run;
}

double polls_between(const struct poll_history *polls, double from, double until)
{
    return from < until ? polls_until(polls, until) - polls_until(polls, from) : 0;
}
