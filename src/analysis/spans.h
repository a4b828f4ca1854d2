/* Pairs the begins and ends of spans, in time order. Unlike a region, a span may end on another
 * thread of its process, and is known by its name and id. Memory follows the number that are open.
 *
 * Ownership: the caller owns the struct, and spans_finish releases what is in it. A span that is
 * given to a callback lasts for that call.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/pass.h"

#define MATCHING_TYPES (SPAN_TYPES | TRACE_TYPE(TRACE_PAUSED) | TRACE_TYPE(TRACE_GAP))

struct span {
    uint64_t id;
    uint64_t serial; /* from 0, in the order of opening */
    uint32_t name, begin_thread, end_thread;
    bool unfinished; /* its end is not in the trace */
    int64_t begin, end;
};

/* An id that is begun again, or an end with no begin. */
struct span_fault {
    struct trace_event event;
    struct span open; /* for a begin: the span that is still open */
};

/* The caller sets the first five, and the rest to zero. */
struct spans {
    const struct trace *trace;
    int64_t end; /* of the trace */
    void *context;
    void (*opened)(void *context, const struct span *span); /* may be NULL */
    void (*closed)(void *context, const struct span *span);

    uint64_t faults;
    struct span_fault first_faults[10];
    uint64_t serials;
    struct tare_map open; /* process and name, id -> the slot + 1 of the latest */
    ARRAY(struct span_slot) slots;
    uint32_t free_slot;                 /* the first of a list, plus 1 */
    ARRAY(struct trace_event) deferred; /* of the latest time, which have not fitted yet */
    ARRAY(struct span_process) processes;
};

/* Takes events of any type, in time order. */
void spans_add(struct spans *spans, const struct trace_event *event);

/* The same for a new cursor's. Processes may also come one after the other. */
int spans_read(struct spans *spans, struct trace_cursor *cursor);

/* Closes what is still open, at the trace's end, and releases the memory. */
void spans_finish(struct spans *spans);

/* Every partition calls it after spans_finish. `faults` becomes the sum of all, and the root logs
 * the first few. */
void spans_log_faults(struct spans *spans);
