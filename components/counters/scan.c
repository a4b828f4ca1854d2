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
    GROUP_MAX = 64,   /* leaves room for the leaf */
    PREFIX_SIZE = 40, /* leaves room for the device */
};

struct encoded_name encode_device(const char *prefix, const char *device)
{
    struct encoded_name name;

    snprintf(name.text, PREFIX_SIZE, "%s", prefix);
    size_t length = strlen(name.text);
    tare_event_label(name.text + length, GROUP_MAX + 1 - length, device);
    return name;
}

/* It compares only up to the first encoded byte, which users may spell in other ways. */
bool scan_wants(const struct scan *scan, const char *prefix)
{
    return !scan->wanted || strncasecmp(scan->wanted, prefix, strcspn(prefix, "%")) == 0;
}

struct listing scan_folder(struct scan *scan, const char *path)
{
    if (scan->only_counts)
        return walk_folder_unsorted(&scan->walk, path);
    return walk_folder(&scan->walk, path);
}

const struct file_facts *facts_about(const struct file_facts *table, const char *name)
{
    const struct file_facts *row = table;

    while (fnmatch(row->pattern, name, 0) != 0)
        row++;
    return row;
}

/* Makes an empty entry if there is none. NULL when memory runs out. */
static struct native_event *event_named(struct native_table *table, const char *name)
{
    int number = tare_names_add(&table->names, name);

    if (number < 0 || ARRAY_EXTEND(&table->events, (size_t)number + 1) != 0)
        return NULL;
    if (table->events.items[number])
        return table->events.items[number];
    struct native_event *event = calloc(1, sizeof *event);
    if (!event)
        return NULL;
    event->name = table->names.texts.items[number];
    event->number = number;
    event->next_listed = -1;
    table->events.items[number] = event;
    return event;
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

static void append_to_listing(struct scan *scan, struct native_event *event)
{
    if (scan->last)
        scan->last->next_listed = event->number;
    else
        scan->table->first_listed = event->number;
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
    event->location = strdup(offer->location);
    if (!event->location)
        return false;
    return add_term(event, offer);
}

static bool extend(struct native_event *event, const struct offer *offer)
{
    event->mixed_units |= strcmp(event->unit, offer->unit) != 0;
    return add_term(event, offer);
}

/* The leaf is shortened if need be, so that the name also fits with its prefix and ":status". */
static void write_name(char name[TARE_EVENT_NAME_MAX + 1], const char *source,
                       const struct offer *offer)
{
    size_t room = TARE_EVENT_NAME_MAX + 1 - strlen(source) - strlen(":::") - strlen(":status");
    size_t length = snprintf(name, TARE_EVENT_NAME_MAX + 1, "%s:", offer->group);

    if (offer->leaf)
        tare_event_label(name + length, room - length, offer->leaf);
    else
        name[length - 1] = '\0';
}

bool scan_offer(struct scan *scan, const struct offer *offer)
{
    char name[TARE_EVENT_NAME_MAX + 1];

    if (scan->only_counts) {
        if (!offer->is_further_term)
            scan->count++;
        return true;
    }
    write_name(name, scan->table->source, offer);

    struct native_event *event = event_named(scan->table, name);
    if (!event) {
        walk_fail(&scan->walk, offer->term.path, -ENOMEM);
        return true;
    }
    bool was_offered = event->scan == scan->table->scans;
    if (was_offered && (!offer->is_further_term || !event->files.count))
        return false;
    event->scan = scan->table->scans;
    if (!was_offered && !scan->wanted)
        append_to_listing(scan, event);
    if (event->open_files)
        return true; /* a set is using it as it is */
    bool is_stored = was_offered ? extend(event, offer) : define(event, offer);
    if (!is_stored) {
        walk_fail(&scan->walk, offer->term.path, -ENOMEM);
        native_event_forget(event); /* a part of a sum would be a wrong number */
    }
    return true;
}
