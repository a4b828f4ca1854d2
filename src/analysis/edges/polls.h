/* Remembers when one thread was polling: in MPI's tests and probes that found nothing. That time is
 * a wait too, for the message that comes in the end.
 *
 * Ownership: all zero is no polls, and the caller frees `runs.items`.
 * Threads: any, but one at a time for each struct. */
#pragma once

#include "analysis/edges/edge.h"

struct poll_run {
    int64_t begin, end;
    int64_t polled; /* the time in polls of this run and all earlier ones */
};

/* Past some thousand runs, neighbours are
 * merged, and their polls are taken to be spread evenly. */
struct poll_history {
    ARRAY(struct poll_run) runs;
    struct point first; /* the end of the first run */
};

/* In time order. */
void polls_add(struct poll_history *polls, int64_t begin, struct point end);

/* Their time between two moments. */
double polls_between(const struct poll_history *polls, double from, double until);
