#include "counters/scan.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/event_name.h"
#include "counters/native_table.h"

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
    return !scan->wanted || strncasecmp(scan->wanted, prefix, strcspn(prefix, "%")) == 0;
}

struct listing scan_folder(struct scan *scan, const char *path)
{
    return (scan->counting ? walk_folder_unsorted : walk_folder)(&scan->walk, path);
}

const struct fact *fact_about(const struct fact *facts, const char *name)
{
    while (fnmatch(facts->pattern, name, 0) != 0)
        facts++;
    return facts;
}

static struct native_event *event_named(struct native_table *table, const char *name)
{
    int number = tare_names_add(&table->names, name);

    if (number < 0 || ARRAY_EXTEND(&table->events, (size_t)number + 1) != 0)
        return NULL;
    struct native_event **event = &table->events.items[number];
    if (!*event && (*event = calloc(1, sizeof **event)))
        **event = (struct native_event){
            .name = table->names.texts.items[number], .number = number, .next_listed = -1};
    return *event;
}

static bool add_term(struct native_event *event, const struct offer *offer)
{
    struct event_file *file = ARRAY_APPEND(&event->files);
    const struct term *term = &offer->term;

    if (!file)
        return false;
    file->term = *term;
    file->term.scale = term->scale ? term->scale : 1;
    file->term.path = strdup(term->path);
    file->term.port = term->port ? strdup(term->port) : NULL;
    file->extent = offer->extent ? strdup(offer->extent) : NULL;
    return file->term.path && (file->term.port || !term->port) && (file->extent || !offer->extent);
}

static void list(struct scan *scan, struct native_event *event)
{
    *(scan->last ? &scan->last->next_listed : &scan->table->first_listed) = event->number;
    event->next_listed = -1;
    event->unserved = false;
    scan->last = event;
}

static bool define(struct native_event *event, const struct offer *offer)
{
    native_event_forget(event);
    event->unit = offer->unit;
    event->about = offer->about;
    event->write_extent = offer->write_extent;
    event->link_of = offer->link_of;
    event->last_resort = offer->last_resort;
    event->power_meter = offer->power_meter;
    event->mixed_units = false;
    event->place = strdup(offer->place);
    return event->place && add_term(event, offer);
}

static bool extend(struct native_event *event, const struct offer *offer)
{
    event->mixed_units |= strcmp(event->unit, offer->unit) != 0;
    return add_term(event, offer);
}

bool scan_offer(struct scan *scan, const struct offer *offer)
{
    char name[TARE_EVENT_NAME_MAX + 1];

    if (scan->counting) {
        scan->count += !offer->adds;
        return true;
    }
    size_t room = sizeof name - strlen(scan->table->source) -
                  strlen(":::"
                         ":status");
    size_t length = snprintf(name, sizeof name, "%s:", offer->group);
    if (offer->leaf)
        tare_event_label(name + length, room - length, offer->leaf);
    else
        name[length - 1] = '\0';

    struct native_event *event = event_named(scan->table, name);
    if (!event) {
        walk_fail(&scan->walk, offer->term.path, -ENOMEM);
        return true;
    }
    bool again = event->scan == scan->table->scans;
    if (again && (!offer->adds || !event->files.count))
        return false;
    event->scan = scan->table->scans;
    if (!again && !scan->wanted)
        list(scan, event);
    if (!event->open_files && !(again ? extend : define)(event, offer)) {
        walk_fail(&scan->walk, offer->term.path, -ENOMEM);
        native_event_forget(event); /* a part of a sum would be a wrong number */
    }
    return true;
}
