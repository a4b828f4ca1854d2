/* Turns TARE_REGION_EVENTS into the events that a process's regions are to read, and finds where
 * the value of each comes from.
 *
 * Ownership: it appends to the caller's list, whose items the caller frees.
 * Threads: not for signal handlers. region_events_load silences this library's log for all
 * threads while it runs. */
#pragma once

#include "events/lookup.h"
#include "events/processor.h"
#include "format/counts.h"

struct region_event {
    struct named_event named;
    enum {
        FROM_FILES, /* the infiniband or the sysfs source */
        FROM_CLOCK,
        FROM_SOFTWARE, /* a perf event that the kernel counts */
        FROM_HARDWARE  /* perf events that the processor counts */
    } origin;
    clockid_t clock; /* CLOCK_THREAD_CPUTIME_ID stands for each thread's own */
    int term_count;  /* of a perf event */
    struct perf_term terms[PERF_TERMS_MAX];
};

typedef ARRAY(struct region_event) region_event_list;

/* As `load` of struct counter_reader. */
void region_events_load(const char *list, const struct tare_source *timing);

/* Appends those of `list` that regions can read. Each failure is logged, and the first returned. */
int region_events_find(region_event_list *events, const char *list,
                       const struct tare_source *timing);

/* Its description in the trace, without what is known only once its files are open. */
struct trace_counter region_event_counter(const struct region_event *event);
