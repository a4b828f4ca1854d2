#include "analysis/polls.h"

#include <sys/param.h>

static int64_t polls_until(const poll_runs *runs, int64_t time)
{
    size_t low = 0, high = runs->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (runs->items[middle].begin < time)
            low = middle + 1;
        else
            high = middle;
    }
    const struct poll_run *last = low ? &runs->items[low - 1] : NULL;
    return last ? last->earlier + MIN(last->end, time) - last->begin : 0;
}

void polls_add(poll_runs *runs, int64_t begin, int64_t end)
{
    const struct poll_run *last = runs->count ? &runs->items[runs->count - 1] : NULL;
    struct poll_run run = {begin, end, 0};

    if (last)
        run = (struct poll_run){MAX(begin, last->end), MAX(end, last->end),
                                last->earlier + last->end - last->begin};
    *PUSH(runs) = run;
}

int64_t polls_between(const poll_runs *runs, int64_t from, int64_t until)
{
    return from < until ? polls_until(runs, until) - polls_until(runs, from) : 0;
}
