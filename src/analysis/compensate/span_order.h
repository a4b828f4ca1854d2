/* A span's end comes after its begin, a task's start after its creation, and an id that is used
 * again after its last end, whichever threads they are on. */
#pragma once

#include "analysis/compensate/engine.h"
#include "base/map.h"

/* Of one process. All zero at first. */
struct span_order {
    struct tare_map wait_groups; /* name, id -> the wait group of its latest event */
    struct tare_map created;     /* task -> the time of its creation */
    uint64_t named;              /* wait groups */
    ARRAY(struct ended_span) ended;
    size_t ends;
    struct point last_task; /* its end */
};

/* Adds the ties of an event of any type. `previous` is the time of its thread's moment before.
 * Returns the time of the latest event for which it may have waited, or -INFINITY. */
double span_order_add(struct span_order *order, const struct trace *trace,
                      const struct trace_event *event, double previous, struct batch *batch);
void span_order_free(struct span_order *order);
