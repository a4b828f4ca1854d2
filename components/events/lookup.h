/* From what users type to events, for the command and inside a measured program. */
#pragma once

#include <string.h>

#include "base/array.h"
#include "base/source.h"

/* After a power meter's name: its integral, which the commands make and PAPI lacks. */
#define ENERGY_SUFFIX ":energy_uj"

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

/* Where names are looked for. */
struct catalogue {
    const struct tare_source *const *sources; /* and then NULL */

    /* For a name that no source has. -ENOENT is silent, and other failures are logged. */
    int (*describe_other)(const char *name, struct named_event *event);
};

/* Appends the listed events that any of the patterns matches, with or without their prefix, in any
 * letter case. With a `glob` number, the energy of power meters can match too. Returns how many. */
int events_match(struct catalogue catalogue, event_list *events, const char *const *patterns,
                 int glob);

/* Appends the events of a comma-separated list of names and globs. Each failure is logged, and the
 * first is returned. */
int events_look_up(struct catalogue catalogue, event_list *events, const char *list);

/* Appends the energy of each power meter in the list. */
int events_add_energy(event_list *events);
