/* When one thread was in tests and probes that found nothing. */
#pragma once

#include "analysis/edges/edge.h"

struct poll_run {
    int64_t begin, end;
    int64_t polled; /* the time in polls until its end */
};

/* All zero is none; free(polls.runs.items) releases it. Past some thousand runs, neighbours are
 * merged, and their polls are taken to be spread evenly. */
struct polls {
    ARRAY(struct poll_run) runs;
    struct point first;
};

/* In time order. */
void polls_add(struct polls *polls, int64_t begin, struct point end);

/* Their time between two moments. */
double polls_between(const struct polls *polls, double from, double until);
