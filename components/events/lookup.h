/* Turns a list of names and globs, as users type it, into events. The command uses it, and so do
 * the counters of regions inside a measured program.
 *
 * Ownership: it appends to the caller's list, whose items the caller frees, also after a
 * failure.
 * Threads: any thread may call it with a list of its own, but not from a signal handler. */
#pragma once

#include <string.h>

#include "base/array.h"
#include "base/source.h"

/* After a power meter's name, it names the energy. The commands add that up from the power, and
 * PAPI does not have it. */
#define ENERGY_SUFFIX ":energy_uj"

struct named_event {
    char name[TARE_EVENT_NAME_MAX + sizeof ENERGY_SUFFIX]; /* with its prefix */
    const struct tare_source *source;                      /* NULL for an event of PAPI's own */
    int code;
    int glob;        /* if not 0, the number of the glob that brought it */
    bool integrated; /* it is the energy of the power meter whose code it has */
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

    /* Describes a name that no source has. -ENOENT is silent, and other failures are logged. */
    int (*describe_other)(const char *name, struct named_event *event);
};

/* Appends the listed events that any of the patterns matches, with or without their prefix, in any
 * letter case. They get `glob` as their number, and if that is not 0, the energy of power meters
 * can match too. Returns how many. */
int events_match(struct catalogue catalogue, event_list *events, const char *const *patterns,
                 int glob);

/* Appends the events of a comma-separated list of names and globs. Each failure is logged, and the
 * first is returned. */
int events_look_up(struct catalogue catalogue, event_list *events, const char *list);

/* Appends the energy of each power meter in the list. */
int events_add_energy(event_list *events);
