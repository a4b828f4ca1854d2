/* Keeps the events of spans and tasks in order, whichever threads of a process they are on. A
 * span ends after it begins, a task starts after its creation, and an id is used again only
 * after its last end.
 *
 * Each such event arrives at a wait group of its own, and the next event with the same name and
 * id follows that.
 *
 * Ownership: span_order_free releases all but the actions, which are in the caller's batch.
 * Threads: one at a time. */
#pragma once

#include "analysis/compensate/engine.h"
#include "base/map.h"

/* Of one process. All zero at first. */
struct span_order {
    struct tare_map wait_groups; /* name, id -> the wait group of its latest event */
    struct tare_map created;     /* task -> the time of its creation */
    uint64_t wait_group_count;
    ARRAY(struct ended_span) ended; /* a ring of the latest */
    size_t end_count;
    struct point last_task_end;
};

/* Adds the actions of an event of any type. `previous` is the time of its thread's timestamp
 * before. Returns the time of the latest event for which it may have waited, or -INFINITY. */
double span_order_add(struct span_order *order, const struct trace *trace,
                      const struct trace_event *event, double previous,
                      struct timestamp_batch *batch);
void span_order_free(struct span_order *order);
