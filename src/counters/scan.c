#include "counters/scan.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/event_name.h"
#include "counters/catalog.h"

enum {
    DEVICE_LABEL_MAX = 64, /* leaves room for the leaf */
    LEAF_LABEL_MIN = 24,
};

struct label label_of(const char *prefix, const char *device)
{
    struct label label;
    size_t length = snprintf(label.text, DEVICE_LABEL_MAX - LEAF_LABEL_MIN, "%s", prefix);

    length = strnlen(label.text, length);
    tare_event_label(label.text + length, DEVICE_LABEL_MAX + 1 - length, device);
    return label;
}

bool scan_wants(const struct scan *scan, const char *prefix)
{
    if (scan->counting)
        return scan->count < TARE_PROBE_MAX;
    return !scan->wanted || strncasecmp(scan->wanted, prefix, strcspn(prefix, "%")) == 0;
}

const struct fact *fact_about(const struct fact *facts, const char *name)
{
    while (fnmatch(facts->pattern, name, 0) != 0)
        facts++;
    return facts;
}

static struct event *event_named(struct catalog *catalog, const char *name)
{
    int number = tare_names_add(&catalog->names, name);

    if (number < 0 || ARRAY_EXTEND(&catalog->events, (size_t)number + 1) != 0)
        return NULL;
    struct event **event = &catalog->events.items[number];
    if (!*event && (*event = calloc(1, sizeof **event)))
        **event = (struct event){
            .name = catalog->names.texts.items[number], .number = number, .next_listed = -1};
    return *event;
}

static bool add_term(struct event *event, const struct term *term)
{
    struct term *copy = ARRAY_APPEND(&event->terms);

    if (!copy)
        return false;
    *copy = *term;
    copy->scale = term->scale ? term->scale : 1;
    copy->path = strdup(term->path);
    copy->port = term->port ? strdup(term->port) : NULL;
    return copy->path && (copy->port || !term->port);
}

static bool define(struct scan *scan, struct event *event, const struct offer *offer)
{
    event_forget_terms(event);
    event->scan = scan->catalog->scans;
    event->unit = offer->unit;
    event->about = offer->about;
    event->mirror = offer->mirror;
    event->mixed_units = false;
    if (!scan->wanted) {
        *(scan->last ? &scan->last->next_listed : &scan->catalog->first_listed) = event->number;
        event->next_listed = -1;
        scan->last = event;
    }
    event->place = strdup(offer->place);
    return event->place && add_term(event, &offer->term);
}

bool scan_offer(struct scan *scan, const struct offer *offer)
{
    char name[TARE_EVENT_NAME_MAX + 1];

    if (scan->counting) {
        scan->count += !offer->adds;
        return true;
    }
    size_t room = sizeof name - strlen(scan->catalog->source) -
                  strlen(":::"
                         ":status");
    size_t length = snprintf(name, sizeof name, "%s:", offer->group);
    if (offer->leaf)
        tare_event_label(name + length, room - length, offer->leaf);
    else
        name[length - 1] = '\0';

    struct event *event = event_named(scan->catalog, name);
    bool again = event && event->scan == scan->catalog->scans;
    if (again && (!offer->adds || !event->terms.count))
        return false;
    if (again && strcmp(event->unit, offer->unit) != 0)
        event->mixed_units = true;
    if (!event || !(again ? add_term(event, &offer->term) : define(scan, event, offer))) {
        walk_fail(&scan->walk, offer->term.path, -ENOMEM);
        if (event)
            event_forget_terms(event); /* a part of a sum would be a wrong number */
    }
    return true;
}
