/* What the environment asks of the recorder. tare-record(1) describes each variable.
 *
 * Ownership: `settings` holds copies of the variables' texts, and nothing is allocated.
 * Threads: one thread loads them before the first probe; after that any may read them. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "format/format.h"

struct settings {
    char folder[PATH_MAX]; /* absolute; empty when nothing is to be recorded */
    uint64_t max_size;     /* of a file; 0 for no limit */
    bool unmapped;         /* the file is written without mmap */
    bool summary;
    double budget;     /* the fraction of the run's time that probes may take, or 0 */
    uint32_t switches; /* CONTROL_SWITCHES at the start */

    /* For thinning; see control.h. */
    uint64_t skip, every, max_calls;
    char thin_pattern[TRACE_TEXT_MAX + 1];

    /* Which regions read counters, and which. */
    uint32_t region_kinds; /* 0 if none are given */
    char region_events[4 * (TRACE_TEXT_MAX + 1)], region_names[4 * (TRACE_TEXT_MAX + 1)];
};

extern struct settings settings;

/* A bad value is logged, and then nothing is recorded. */
void settings_load(void);

/* Whether the variable is 1, yes, on or true. */
bool tare_is_switched_on(const char *variable);

/* The variable as an absolute path, so that a later chdir does not matter. False if it is unset. */
bool settings_path(const char *variable, char path[PATH_MAX]);
