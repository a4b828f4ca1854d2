/* When one thread was in tests and probes that found nothing. */
#pragma once

#include "analysis/memory.h"

struct poll_run {
    int64_t begin, end;
    int64_t earlier; /* the time of all runs before it */
};

typedef ARRAY(struct poll_run) poll_runs;

/* In time order. */
void polls_add(poll_runs *runs, int64_t begin, int64_t end);

/* Their time between two moments. */
int64_t polls_between(const poll_runs *runs, int64_t from, int64_t until);
