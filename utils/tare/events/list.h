/* The command's lists of events, from tare's sources and from PAPI. */
#pragma once

#include "events/lookup.h"

enum {
    DEFAULT_GLOB = -1
};

/* Appends the listed events that a glob matches, and returns whether there are any. */
bool events_find_listed(event_list *events, const char *pattern);

/* As events_look_up. */
int events_find(event_list *events, const char *list);

/* Appends traffic, disk and energy totals. This user may be unable to read some. */
void events_find_default(event_list *events);

/* NULL if the event can be read, or else why not, until the next call. */
const char *event_obstacle(const struct named_event *event);
