/* Spans, or the operations of MPI, for the page's timeline, in bounded memory. Where they are
 * too many, those that have waited longest stay, and then the longest. The choice does not
 * depend on the order in which they come.
 *
 * Ownership: it copies what it is given, and intervals_free releases that.
 * Threads: one thread at a time. */
#pragma once

#include <stdio.h>

#include "analysis/edges/edge.h"
#include "analysis/spans.h"

struct interval {
    int64_t begin, end;
    uint64_t serial; /* unique in its thread */
    uint32_t thread;

    /* Of a span. */
    uint32_t name;
    bool is_unfinished;

    /* Of an operation. */
    uint8_t kind;     /* enum operation_kind */
    uint32_t partner; /* the partner's thread + 1, or 0 */
    int32_t peer, tag;
    uint64_t bytes;
    int64_t lost; /* ns of waiting */
    int64_t sent; /* when the send began, for a receive with a partner; else `end` */
};

/* All zero is empty. */
struct intervals {
    ARRAY(struct interval) kept;
    uint64_t count; /* with those that are left out */
    bool is_full;   /* so `kept` starts with as many as will stay, in order */
};

void intervals_add_span(void *intervals, const struct span *span);
struct edge_consumer intervals_consumer(struct intervals *intervals);

/* Every partition calls it after the edges, and the root gets those of all. */
void intervals_collect(struct intervals *intervals);

/* Leaves half of them. False if there are none. */
bool intervals_reduce(struct intervals *intervals);

void intervals_write_spans(struct intervals *intervals, FILE *out);
void intervals_write_operations(struct intervals *intervals, FILE *out);
void intervals_free(struct intervals *intervals);
