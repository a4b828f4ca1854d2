/* From what users type to events. */
#pragma once

#include <string.h>

#include "base/array.h"
#include "base/source.h"

/* After a power meter's name: its integral, which the commands make and PAPI lacks. */
#define ENERGY_SUFFIX ":energy_uj"

enum {
    DEFAULT_GLOB = -1
};

struct named_event {
    char name[TARE_EVENT_NAME_MAX + sizeof ENERGY_SUFFIX]; /* with its prefix */
    const struct tare_source *source;                      /* NULL for an event of PAPI's own */
    int code;
    int glob;        /* if not 0, the number of the glob that brought it */
    bool integrated; /* the energy of the power meter that has the code */
    struct tare_event_info info;
};

static inline bool event_is_of(const struct named_event *event, const char *source)
{
    return event->source && strcmp(event->source->name, source) == 0;
}

typedef ARRAY(struct named_event) event_list;

/* Appends the listed events that a glob matches, with or without their prefix, in any letter case.
 * Returns how many. */
size_t events_match(event_list *events, const char *pattern);

/* Appends the events of a comma-separated list of names and globs. A failure is logged. */
int events_find(event_list *events, const char *list);

/* Appends traffic, disk and energy totals. This user may be unable to read some. */
void events_find_default(event_list *events);

/* Appends the energy of each power meter in the list. */
void events_add_energy(event_list *events);

/* NULL if the event can be read, or else why not, until the next call. */
const char *event_obstacle(const struct named_event *event);
