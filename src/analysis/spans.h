/* Pairs the begins and ends of spans in time order, in memory that follows how many are open. */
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

/* The caller sets the first five, and the rest to zero. */
struct spans {
    const struct trace *trace;
    void *context;
    void (*opened)(void *context, const struct span *span); /* may be NULL */
    void (*closed)(void *context, const struct span *span);
    bool quiet;

    uint64_t faults; /* ids begun again, and ends with no begin; the first few are logged */
    uint64_t serials;
    struct tare_map open; /* key -> slot + 1 of the latest */
    ARRAY(struct span_slot) slots;
    uint32_t free_slot;
    ARRAY(struct trace_event) tied;
    ARRAY(struct span_process) processes;
};

/* Takes events of any type, in time order. */
void spans_add(struct spans *spans, const struct trace_event *event);

/* Closes what is still open, at the trace's end, and releases the memory. */
void spans_finish(struct spans *spans);

/* All of that, for a whole trace. */
int spans_match(struct spans *spans, struct trace *trace);
