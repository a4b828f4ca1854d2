/* Which part of a trace is exported. */
#pragma once

#include "analysis/pass.h"

/* Each list is globs or numbers between commas, or NULL for all. */
struct filter {
    int64_t from, to, min_duration;
    const char *ranks, *threads, *names;
};

#define NO_FILTER ((struct filter){.to = INT64_MAX})

static inline bool has_window(const struct filter *filter)
{
    return filter->from || filter->to != INT64_MAX;
}

struct bits {
    ARRAY(uint8_t) bytes;
    uint64_t next;
};

/* A filter, applied to one trace. */
struct sieve {
    struct filter filter;
    bool *threads, *names;
    bool timed; /* whether a region is kept depends on its end, and so was found beforehand */
    struct bits *regions, spans;
};

int sieve_prepare(struct sieve *sieve, struct trace *trace, struct filter filter);

/* Once the clocks are known: for the events that the export will read, of a trace that ends at
 * `end`. */
int sieve_mark(struct sieve *sieve, struct trace *trace, struct trace_selection selection,
               int64_t end);
void sieve_free(struct sieve *sieve, const struct trace *trace);

/* Give it every begin, in each thread's order. */
bool sieve_keeps_region(struct sieve *sieve, const struct trace_event *begin);

struct span;
bool sieve_keeps_span(const struct sieve *sieve, const struct span *span);

static inline bool sieve_keeps_moment(const struct sieve *sieve, uint32_t thread, int64_t time)
{
    return sieve->threads[thread] && time >= sieve->filter.from && time <= sieve->filter.to;
}
