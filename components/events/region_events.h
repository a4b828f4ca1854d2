/* The events that a process's regions are to read. */
#pragma once

#include "events/lookup.h"
#include "events/processor.h"
#include "format/counts.h"

struct region_event {
    struct named_event named;
    enum {
        FROM_FILES,
        FROM_CLOCK,
        FROM_SOFTWARE,
        FROM_HARDWARE
    } origin;
    clockid_t clock; /* CLOCK_THREAD_CPUTIME_ID stands for each thread's own */
    int term_count;
    struct perf_term terms[PERF_TERMS_MAX];
};

typedef ARRAY(struct region_event) region_event_list;

/* As `load` of struct counter_reader. */
void region_events_load(const char *list, const struct tare_source *timing);

/* Appends those of `list` that regions can read. Each failure is logged, and the first returned. */
int region_events_find(region_event_list *events, const char *list,
                       const struct tare_source *timing);

/* Without its renewal, which is known only when it is open. */
struct trace_counter region_event_counter(const struct region_event *event);
