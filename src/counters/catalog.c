#include "counters/catalog.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/event_name.h"
#include "base/log.h"
#include "counters/file.h"
#include "counters/lock.h"

#define STATUS ":status"

void event_forget_terms(struct event *event)
{
    for (; event->terms.count; event->terms.count--) {
        free((char *)event->terms.items[event->terms.count - 1].path);
        free((char *)event->terms.items[event->terms.count - 1].port);
    }
    free(event->terms.items);
    free(event->place);
    memset(&event->terms, 0, sizeof event->terms);
    event->place = NULL;
}

const struct event *catalog_event(const struct catalog *catalog, int code)
{
    bool known = code >= 0 && (size_t)code / 2 < catalog->events.count;
    const struct event *event = known ? catalog->events.items[code / 2] : NULL;

    return event && event->terms.count ? event : NULL;
}

/* What a failed scan has found may be a part of a sum, or bear the name of a device that it missed.
 * A folder that is closed to this user stays so, and hides nothing from the next scan. */
static void distrust(struct catalog *catalog, const struct scan *scan)
{
    if (scan->walk.error != -ENOMEM && scan->walk.error != -EMFILE && scan->walk.error != -ENFILE)
        return;
    for (size_t i = 0; i < catalog->events.count; i++)
        if (catalog->events.items[i] && catalog->events.items[i]->scan == catalog->scans)
            event_forget_terms(catalog->events.items[i]);
}

static void run(struct catalog *catalog, struct scan *scan)
{
    /* Absolute, so that a later chdir does not matter. */
    struct path root = path_resolved(tare_sysfs_root());

    scan->catalog = catalog;
    scan->root = root.text;
    catalog->scans++;
    catalog->scan(scan);
    scan->root = NULL;
    distrust(catalog, scan);
}

int catalog_count(struct catalog *catalog, struct walk *walk)
{
    COUNTERS_LOCKED;
    struct scan scan = {.counting = true};

    run(catalog, &scan);
    *walk = scan.walk;
    return scan.count < TARE_PROBE_MAX ? scan.count : TARE_PROBE_MAX;
}

int catalog_next(struct catalog *catalog, int code)
{
    COUNTERS_LOCKED;
    const struct event *event = catalog_event(catalog, code);
    int next = event ? event->next_listed : -1;

    if (code < 0) {
        struct scan scan = {0};
        catalog->first_listed = -1;
        run(catalog, &scan);
        if (scan.walk.error)
            file_log_failure(scan.walk.where.text, scan.walk.error, NULL);
        next = catalog->first_listed;
    }
    return catalog_event(catalog, 2 * next) ? 2 * next : -ENOENT;
}

/* PAPI's own components ignore letter case, and do not encode names. */
static int find_loosely(const struct catalog *catalog, const char *name)
{
    char text[TARE_EVENT_NAME_MAX + 1];
    int found = -ENOENT;

    for (int code = 0; (size_t)code / 2 < catalog->events.count; code += 2) {
        const struct event *event = catalog_event(catalog, code);
        if (!event || event->scan != catalog->scans ||
            !tare_event_unlabel(text, event->name, strlen(event->name)))
            continue;
        if (strcasecmp(name, event->name) == 0 || strcasecmp(name, text) == 0) {
            if (found >= 0)
                return -ENOENT;
            found = code;
        }
    }
    return found;
}

static int find(const struct catalog *catalog, const char *name)
{
    int code = 2 * tare_names_find(&catalog->names, name);

    return catalog_event(catalog, code) ? code : -ENOENT;
}

static int find_or_scan(struct catalog *catalog, const char *name)
{
    struct scan scan = {.wanted = name};
    int code = find(catalog, name);

    if (code >= 0)
        return code;
    run(catalog, &scan);
    code = find(catalog, name);
    if (code < 0)
        code = find_loosely(catalog, name);
    if (code >= 0 || !scan.walk.error)
        return code;
    file_log_failure(scan.walk.where.text, scan.walk.error, NULL);
    return scan.walk.error <= FILE_NO_NUMBER ? -EINVAL : scan.walk.error;
}

static bool is_too_long(const struct catalog *catalog, const char *name)
{
    return strlen(catalog->source) + strlen(":::") + strlen(name) > TARE_EVENT_NAME_MAX;
}

void catalog_explain(const struct catalog *catalog, const char *name, const char *folder)
{
    if (is_too_long(catalog, name))
        tare_log("%s:::%.60s... is longer than %d bytes; use a shorter path, or a listed name",
                 catalog->source, name, TARE_EVENT_NAME_MAX);
    else
        tare_log("%s:::%s is no event: nothing under %s/%s has that name; `tare list` shows what "
                 "is there",
                 catalog->source, name, tare_sysfs_root(), folder);
}

int catalog_lookup(struct catalog *catalog, const char *name)
{
    COUNTERS_LOCKED;
    char base[TARE_EVENT_NAME_MAX + 1];
    size_t length = strlen(name);

    if (is_too_long(catalog, name))
        return -ENOENT;
    if (length > strlen(STATUS) && strcasecmp(name + length - strlen(STATUS), STATUS) == 0) {
        snprintf(base, sizeof base, "%.*s", (int)(length - strlen(STATUS)), name);
        int code = find_or_scan(catalog, base);
        if (code != -ENOENT)
            return code < 0 ? code : code + 1;
    }
    return find_or_scan(catalog, name);
}

int catalog_describe(struct catalog *catalog, int code, struct tare_event_info *info)
{
    COUNTERS_LOCKED;
    const struct event *event = catalog_event(catalog, code);
    bool status = code % 2;

    if (!event)
        return -ENOENT;
    const struct counter *counter = &event->terms.items->counter;
    *info = (struct tare_event_info){.size = info->size,
                                     .gauge = status || counter->gauge,
                                     .mirror = event->mirror,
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

void catalog_clear(struct catalog *catalog)
{
    COUNTERS_LOCKED;

    for (size_t i = 0; i < catalog->events.count; i++) {
        if (catalog->events.items[i])
            event_forget_terms(catalog->events.items[i]);
        free(catalog->events.items[i]);
    }
    free(catalog->events.items);
    tare_names_free(&catalog->names);
    *catalog = (struct catalog){.source = catalog->source, .scan = catalog->scan};
}
