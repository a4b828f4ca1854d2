/* What the environment asks of the recorder. tare-record(1) describes each variable. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "format/format.h"

struct settings {
    char folder[PATH_MAX]; /* absolute; empty when nothing is to be recorded */
    uint64_t max_size;
    bool unmapped, summary;
    double budget;     /* a share of the run, or 0 */
    uint32_t switches; /* CONTROL_SWITCHES at the start */
    uint64_t skip, every, max_calls;
    char thin_pattern[TRACE_TEXT_MAX + 1];
    uint32_t region_kinds; /* 0 if none are given */
    char region_events[4 * (TRACE_TEXT_MAX + 1)], region_names[4 * (TRACE_TEXT_MAX + 1)];
};

extern struct settings settings;

/* A bad value is logged, and then nothing is recorded. */
void settings_load(void);

bool tare_is_switched_on(const char *variable);

/* The variable as an absolute path, so that a later chdir does not matter. False if it is unset. */
bool settings_path(const char *variable, char path[PATH_MAX]);
