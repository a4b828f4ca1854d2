/* The names and codes of the timing source's events, such as region:solve:calls and clock:wall_ns.
 * The functions with no comment are those of struct tare_source.
 *
 * Ownership: looking up a region's event registers that region's name for good.
 * Threads: any. A signal handler may call timing_event_decode and timing_event_resolve. */
#pragma once

#include "base/source.h"
#include "timing/registry.h"

enum field {
    FIELD_CALLS, /* those of a region */
    FIELD_TOTAL,
    FIELD_SELF,
    FIELD_MIN,
    FIELD_MAX,
    FIELD_WALL, /* from here on, the clocks */
    FIELD_THREAD_CPU,
    FIELD_PROCESS_CPU,
    FIELD_COUNT
};

struct timing_event {
    tare_region_t region; /* 0 for a clock */
    enum field field;
    bool status; /* it is the ":status" of that event */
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

/* A long name is shortened in its events. If such an event is added before its region has run, it
 * gets the handle of the shortened text. Given that handle, this returns the real region's once
 * there is one. `*searched` starts at 0, and saves searching again while no name is new. */
tare_region_t timing_event_resolve(tare_region_t region, uint32_t *searched);
