#include "counters/native_table.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/event_name.h"
#include "base/log.h"
#include "counters/failure.h"
#include "counters/lock.h"

#define STATUS ":status"

static int code_of(int number)
{
    return 2 * number;
}

/* An entry without files has been forgotten, and waits for a scan to define it again. */
static struct native_event *event_numbered(const struct native_table *table, int number)
{
    if (number < 0 || (size_t)number >= table->events.count)
        return NULL;
    struct native_event *event = table->events.items[number];
    return event && event->files.count ? event : NULL;
}

struct native_event *native_table_event(const struct native_table *table, int code)
{
    return code < 0 ? NULL : event_numbered(table, code / 2);
}

void native_table_unlist_folder(struct native_table *table, const char *path)
{
    size_t length = basename(path) - path;

    for (size_t i = 0; i < table->events.count; i++) {
        struct native_event *event = event_numbered(table, (int)i);
        const struct term *term = event ? &event->files.items->term : NULL;
        if (term && !term->port && strncmp(term->path, path, length) == 0)
            event->unserved = true;
    }
}

/* A scan that ran out of memory or descriptors may have found only a part of a sum, or have given
 * one device the name of another that it missed. Other failures, such as a folder that is closed to
 * this user, would be the same in the next scan. */
static void forget_incomplete_scan(struct native_table *table, const struct scan *scan)
{
    if (scan->walk.error != -ENOMEM && scan->walk.error != -EMFILE && scan->walk.error != -ENFILE)
        return;
    for (size_t i = 0; i < table->events.count; i++) {
        struct native_event *event = table->events.items[i];
        if (event && event->scan == table->scans && !event->open_files)
            native_event_forget(event);
    }
}

static void run_scan(struct native_table *table, struct scan *scan)
{
    /* Absolute, so that a later chdir does not matter. */
    struct path root = path_resolved(tare_sysfs_root());

    scan->table = table;
    scan->root = root.text;
    table->scans++;
    table->scan(scan);
    scan->root = NULL;
    forget_incomplete_scan(table, scan);
}

int native_table_count(struct native_table *table, struct walk *walk)
{
    COUNTERS_LOCKED;
    struct scan scan = {.only_counts = true};

    run_scan(table, &scan);
    *walk = scan.walk;
    return scan.count;
}

int native_table_next(struct native_table *table, int code)
{
    COUNTERS_LOCKED;
    const struct native_event *event = native_table_event(table, code);
    int next = event ? event->next_listed : -1;

    if (code < 0) {
        struct scan scan = {0};
        table->first_listed = -1;
        run_scan(table, &scan);
        if (scan.walk.error)
            failure_log_error(scan.walk.where.text, scan.walk.error);
        next = table->first_listed;
    }
    while ((event = event_numbered(table, next))) {
        if (!event->unserved)
            return code_of(next);
        next = event->next_listed;
    }
    return -ENOENT;
}

static bool is_spelling_of(const char *typed, const char *text)
{
    for (; *typed && *text; typed++, text++)
        if (strncasecmp(typed, text, 1) != 0 && !(*typed == '_' && *text == ' '))
            return false;
    return *typed == *text;
}

/* PAPI's own components ignore letter case, and do not encode names. An underscore for a space is
 * easier to type than either. A spelling that fits several events finds none. */
static int find_loosely(const struct native_table *table, const char *name)
{
    char text[TARE_EVENT_NAME_MAX + 1];
    int found = -ENOENT;

    for (size_t number = 0; number < table->events.count; number++) {
        const struct native_event *event = event_numbered(table, (int)number);
        if (!event || event->scan != table->scans ||
            !tare_event_unlabel(text, event->name, strlen(event->name)))
            continue;
        if (strcasecmp(name, event->name) == 0 || is_spelling_of(name, text)) {
            if (found >= 0)
                return -ENOENT;
            found = code_of((int)number);
        }
    }
    return found;
}

static int find(const struct native_table *table, const char *name)
{
    int number = tare_names_find(&table->names, name);

    return event_numbered(table, number) ? code_of(number) : -ENOENT;
}

static int find_or_scan(struct native_table *table, const char *name)
{
    struct scan scan = {.wanted = name};
    int code = find(table, name);

    if (code >= 0)
        return code;
    run_scan(table, &scan);
    code = find(table, name);
    if (code < 0)
        code = find_loosely(table, name);
    if (code >= 0 || !scan.walk.error)
        return code;
    failure_log_error(scan.walk.where.text, scan.walk.error);
    return failure_is_no_errno(scan.walk.error) ? -EINVAL : scan.walk.error;
}

static bool is_too_long(const struct native_table *table, const char *name)
{
    return strlen(table->source) + strlen(":::") + strlen(name) > TARE_EVENT_NAME_MAX;
}

void native_table_explain(const struct native_table *table, const char *name, const char *folder)
{
    if (is_too_long(table, name))
        tare_log("%s:::%.60s... is longer than %d bytes; use a shorter path, or a listed name",
                 table->source, name, TARE_EVENT_NAME_MAX);
    else
        tare_log("%s:::%s is no event: nothing under %s/%s has that name; `tare list` shows what "
                 "is there",
                 table->source, name, tare_sysfs_root(), folder);
}

int native_table_lookup(struct native_table *table, const char *name)
{
    COUNTERS_LOCKED;
    char base[TARE_EVENT_NAME_MAX + 1];
    size_t length = strlen(name);

    if (is_too_long(table, name))
        return -ENOENT;
    if (length > strlen(STATUS) && strcasecmp(name + length - strlen(STATUS), STATUS) == 0) {
        snprintf(base, sizeof base, "%.*s", (int)(length - strlen(STATUS)), name);
        int code = find_or_scan(table, base);
        if (code != -ENOENT)
            return code < 0 ? code : code + 1;
    }
    return find_or_scan(table, name);
}

int native_table_describe(struct native_table *table, int code, struct tare_event_info *info)
{
    COUNTERS_LOCKED;
    const struct native_event *event = native_table_event(table, code);
    bool status = code_is_status(code);

    if (!event)
        return -ENOENT;
    const struct counter *counter = &event->files.items->term.counter;
    *info = (struct tare_event_info){.size = info->size,
                                     .gauge = status || counter->gauge,
                                     .last_resort = event->last_resort,
                                     .power_meter = event->power_meter && !status,
                                     .poll_ms = counter_poll_ms(counter)};
    snprintf(info->name, sizeof info->name, "%s%s", event->name, status ? STATUS : "");
    snprintf(info->unit, sizeof info->unit, "%s", status ? "flags" : event->unit);
    if (status)
        strcpy(info->description, "Flags of this event in this set: 1 saturated, 2 was reset, "
                                  "4 read failed, 8 stale");
    else
        snprintf(info->description, sizeof info->description, "%s (%s)", event->about,
                 event->location);
    return 0;
}

static void write_extents_of_files(const struct native_event *event, FILE *out)
{
    for (size_t i = 0; i < event->files.count; i++)
        if (event->files.items[i].extent && !event->files.items[i].is_of_other_port)
            fprintf(out, "%s\n", event->files.items[i].extent);
}

char *native_table_extent(struct native_table *table, int code)
{
    COUNTERS_LOCKED;
    const struct native_event *event = native_table_event(table, code);
    char *text = NULL;
    size_t size;

    if (!event || code_is_status(code) || !event->files.items->extent)
        return NULL;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    if (event->write_extent)
        event->write_extent(event, out);
    else
        write_extents_of_files(event, out);
    fclose(out);
    return text;
}

void native_table_clear(struct native_table *table)
{
    COUNTERS_LOCKED;

    for (size_t i = 0; i < table->events.count; i++)
        native_event_retire(table->events.items[i]);
    free(table->events.items);
    tare_names_free(&table->names);
    *table = (struct native_table){.source = table->source, .scan = table->scan};
}
