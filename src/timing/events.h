/* The names and codes of the timing source's events. */
#pragma once

#include "base/source.h"
#include "timing/registry.h"

enum field {
    FIELD_CALLS,
    FIELD_TOTAL,
    FIELD_SELF,
    FIELD_MIN,
    FIELD_MAX,
    FIELD_WALL,
    FIELD_THREAD_CPU,
    FIELD_PROCESS_CPU,
    FIELD_COUNT
};

struct timing_event {
    tare_region_t region; /* 0 for a clock */
    enum field field;
    bool status;
};

/* False for what is no event's code. */
bool timing_event_decode(int code, struct timing_event *event);

static inline bool field_is_gauge(enum field field)
{
    return field == FIELD_MIN || field == FIELD_MAX;
}

int timing_event_next(int code);
int timing_event_lookup(const char *name);
int timing_event_describe(int code, struct tare_event_info *info);
void timing_event_explain(const char *name);

/* An event may be added by its shortened name before the region has run. Given the handle of that
 * text, this returns the region's once there is one. `*searched` starts at 0, and saves searching
 * again while nothing is new. Safe in a signal handler. */
tare_region_t timing_event_resolve(tare_region_t region, uint32_t *searched);
