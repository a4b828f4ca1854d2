/* Finds the hot code: sums the samples of program counters by function and line, and by the region
 * that was open.
 *
 * Ownership: hot_code_free releases the places and their texts, which do not point into the
 * samples.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/code/samples.h"

struct hot_place {
    const char *function;
    const char *inlined, *file; /* NULL where they are not known, as `line` is 0 */
    int line;
    uint32_t region; /* the innermost, or TRACE_NO_NAME */
    uint64_t samples, ns;
    char *text; /* that the first three point into */
};

typedef ARRAY(struct hot_place) hot_places;

/* The caller sets `by_region`, and the rest to zero. */
struct hot_code {
    bool by_region;       /* which takes a pass over the events */
    hot_places places;    /* the hottest first */
    hot_places functions; /* the same, with only `function` of each place */
    uint64_t ns;          /* of all */
    struct code_facts facts;
};

/* Every partition calls one of these, and the root gets the sums of all. A failure is logged. */
int hot_code_sum(struct hot_code *hot, struct trace *trace, const struct code_samples *samples);
int hot_code_read(struct hot_code *hot, struct trace *trace);

void hot_code_free(struct hot_code *hot);
