/* Turns the names and globs of a command line into lists of events, from tare's sources and from
 * PAPI.
 *
 * Ownership: the caller frees the items of a list.
 * Threads: tare's main thread only. */
#pragma once

#include "events/lookup.h"

enum {
    DEFAULT_GLOB = -1 /* the `glob` of the events from events_find_default */
};

/* Appends the listed events that a glob matches, and returns whether there are any. */
bool events_find_listed(event_list *events, const char *pattern);

/* As events_look_up. */
int events_find(event_list *events, const char *list);

/* Appends traffic, disk and energy totals. This user may be unable to read some. */
void events_find_default(event_list *events);
