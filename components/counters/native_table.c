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

struct native_event *native_table_event(const struct native_table *table, int code)
{
    bool known = code >= 0 && (size_t)code / 2 < table->events.count;
    struct native_event *event = known ? table->events.items[code / 2] : NULL;

    return event && event->files.count ? event : NULL;
}

void native_table_unlist_folder(struct native_table *table, const char *path)
{
    size_t length = basename(path) - path;

    for (size_t i = 0; i < table->events.count; i++) {
        struct native_event *event = native_table_event(table, 2 * (int)i);
        const struct term *term = event ? &event->files.items->term : NULL;
        if (term && !term->port && strncmp(term->path, path, length) == 0)
            event->unserved = true;
    }
}

/* What a failed scan has found may be a part of a sum, or bear the name of a device that it missed.
 * A folder that is closed to this user stays so, and hides nothing from the next scan. */
static void distrust(struct native_table *table, const struct scan *scan)
{
    if (scan->walk.error != -ENOMEM && scan->walk.error != -EMFILE && scan->walk.error != -ENFILE)
        return;
    for (size_t i = 0; i < table->events.count; i++) {
        struct native_event *event = table->events.items[i];
        if (event && event->scan == table->scans && !event->open_files)
            native_event_forget(event);
    }
}

static void run(struct native_table *table, struct scan *scan)
{
    /* Absolute, so that a later chdir does not matter. */
    struct path root = path_resolved(tare_sysfs_root());

    scan->table = table;
    scan->root = root.text;
    table->scans++;
    table->scan(scan);
    scan->root = NULL;
    distrust(table, scan);
}

int native_table_count(struct native_table *table, struct walk *walk)
{
    COUNTERS_LOCKED;
    struct scan scan = {.counting = true};

    run(table, &scan);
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
        run(table, &scan);
        if (scan.walk.error)
            failure_log_error(scan.walk.where.text, scan.walk.error);
        next = table->first_listed;
    }
    while ((event = native_table_event(table, 2 * next)) && event->unserved)
        next = event->next_listed;
    return event ? 2 * next : -ENOENT;
}

static bool is_spelling_of(const char *typed, const char *text)
{
    for (; *typed && *text; typed++, text++)
        if (strncasecmp(typed, text, 1) != 0 && !(*typed == '_' && *text == ' '))
            return false;
    return *typed == *text;
}

/* PAPI's own components ignore letter case, and do not encode names. An underscore for a space is
 * easier to type than either. */
static int find_loosely(const struct native_table *table, const char *name)
{
    char text[TARE_EVENT_NAME_MAX + 1];
    int found = -ENOENT;

    for (int code = 0; (size_t)code / 2 < table->events.count; code += 2) {
        const struct native_event *event = native_table_event(table, code);
        if (!event || event->scan != table->scans ||
            !tare_event_unlabel(text, event->name, strlen(event->name)))
            continue;
        if (strcasecmp(name, event->name) == 0 || is_spelling_of(name, text)) {
            if (found >= 0)
                return -ENOENT;
            found = code;
        }
    }
    return found;
}

static int find(const struct native_table *table, const char *name)
{
    int code = 2 * tare_names_find(&table->names, name);

    return native_table_event(table, code) ? code : -ENOENT;
}

static int find_or_scan(struct native_table *table, const char *name)
{
    struct scan scan = {.wanted = name};
    int code = find(table, name);

    if (code >= 0)
        return code;
    run(table, &scan);
    code = find(table, name);
    if (code < 0)
        code = find_loosely(table, name);
    if (code >= 0 || !scan.walk.error)
        return code;
    failure_log_error(scan.walk.where.text, scan.walk.error);
    return scan.walk.error <= FILE_NO_NUMBER ? -EINVAL : scan.walk.error;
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
    bool status = code % 2;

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
                 event->place);
    return 0;
}

char *native_table_extent(struct native_table *table, int code)
{
    COUNTERS_LOCKED;
    const struct native_event *event = code % 2 ? NULL : native_table_event(table, code);
    char *text = NULL;
    size_t size;
    FILE *out = event && event->files.count && event->files.items->extent
                    ? open_memstream(&text, &size)
                    : NULL;

    if (!out)
        return NULL;
    if (event->write_extent)
        event->write_extent(event, out);
    for (size_t i = 0; !event->write_extent && i < event->files.count; i++)
        if (event->files.items[i].extent && !event->files.items[i].passed_over)
            fprintf(out, "%s\n", event->files.items[i].extent);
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
