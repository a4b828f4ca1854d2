#include "events/lookup.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/names.h"

static int no_memory(void)
{
    tare_log("there is no memory for the list of events");
    return -ENOMEM;
}

static int append(event_list *events, struct named_event event)
{
    struct named_event *place = ARRAY_APPEND(events);

    if (!place)
        return no_memory();
    *place = event;
    return 0;
}

static bool describe(struct named_event *event, const struct tare_source *source, int code)
{
    *event = (struct named_event){.source = source, .code = code, .info.size = sizeof event->info};
    if (source->describe(code, &event->info) != 0)
        return false;
    snprintf(event->name, sizeof event->name, "%s:::%s", source->name, event->info.name);
    return true;
}

static struct named_event energy_of(const struct named_event *meter)
{
    struct named_event energy = *meter;

    strcat(energy.name, ENERGY_SUFFIX);
    strcpy(energy.info.unit, "uJ");
    energy.info.gauge = false;
    energy.info.power_meter = false;
    energy.integrated = true;
    return energy;
}

static bool matches(const struct named_event *event, const char *const *patterns)
{
    const char *bare = event->name + strlen(event->source->name) + strlen(":::");

    for (; *patterns; patterns++)
        if (fnmatch(*patterns, event->name, FNM_CASEFOLD) == 0 ||
            fnmatch(*patterns, bare, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

int events_match(struct catalogue catalogue, event_list *events, const char *const *patterns,
                 int glob)
{
    size_t before = events->count;
    struct named_event event;

    for (const struct tare_source *const *source = catalogue.sources; *source; source++) {
        for (int code = -1; (code = (*source)->next(code)) >= 0;) {
            if (!describe(&event, *source, code))
                continue;
            event.glob = glob;
            if (glob && event.info.power_meter && !matches(&event, patterns))
                event = energy_of(&event);
            if (!matches(&event, patterns))
                continue;
            if (append(events, event) != 0)
                return -ENOMEM;
        }
    }
    return (int)(events->count - before);
}

static int match_one(struct catalogue catalogue, event_list *events, const char *pattern, int glob)
{
    return events_match(catalogue, events, (const char *const[]){pattern, NULL}, glob);
}

static size_t edit_distance(const char *typed, const char *listed)
{
    size_t row[TARE_EVENT_NAME_MAX + 1] = {0}, length = strlen(listed);

    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            bool is_same = tolower((unsigned char)*typed) == tolower((unsigned char)listed[i - 1]);
            size_t replaced = is_same ? diagonal : diagonal + 1;
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

/* Logs that there is no such event, with the listed name that is most like it. */
static int suggest(struct catalogue catalogue, const char *name)
{
    event_list all = {0};
    const char *nearest = NULL;
    size_t least = strlen(name) / 4 + 2; /* a name that needs so many edits is not like it */

    match_one(catalogue, &all, "*", 0);
    for (size_t i = 0; i < all.count; i++) {
        const struct named_event *event = &all.items[i];
        size_t distance = edit_distance(name, strstr(name, "::") ? event->name : event->info.name);
        if (distance < least) {
            least = distance;
            nearest = event->name;
        }
    }
    if (nearest)
        tare_log("there is no event %s; did you mean %s?", name, nearest);
    else
        tare_log("there is no event %s; `tare list` and papi_avail show what there is", name);
    free(all.items);
    return -ENOENT;
}

/* Of a name that ends with ENERGY_SUFFIX, after that of a power meter. */
static int find_energy(const struct tare_source *source, const char *name,
                       struct named_event *event)
{
    int meter_length = (int)strlen(name) - (int)strlen(ENERGY_SUFFIX);
    char meter[TARE_EVENT_NAME_MAX + 1];

    if (meter_length <= 0 || strcasecmp(name + meter_length, ENERGY_SUFFIX) != 0)
        return -ENOENT;
    snprintf(meter, sizeof meter, "%.*s", meter_length, name);
    if (!describe(event, source, source->lookup(meter)) || !event->info.power_meter)
        return -ENOENT;
    *event = energy_of(event);
    return 0;
}

static int find_in(const struct tare_source *source, const char *name, struct named_event *event)
{
    int code = source->lookup(name);

    if (code == -ENOENT)
        return find_energy(source, name, event);
    if (code < 0)
        return code;
    return describe(event, source, code) ? 0 : -ENOENT;
}

static int find_glob(struct catalogue catalogue, event_list *events, const char *pattern)
{
    static _Atomic int globs;
    int count = match_one(catalogue, events, pattern, ++globs);

    if (count)
        return MIN(count, 0);
    tare_log("no event matches %s; `tare list` shows what there is", pattern);
    return -ENOENT;
}

static int find_one(struct catalogue catalogue, event_list *events, const char *name)
{
    const struct tare_source *const *sources = catalogue.sources;
    const char *colons = strstr(name, ":::");
    struct named_event event = {0};
    int error = -ENOENT;

    if (strlen(name) > TARE_EVENT_NAME_MAX) {
        tare_log("%.60s... is longer than %d bytes", name, TARE_EVENT_NAME_MAX);
        return -ENAMETOOLONG;
    }
    for (size_t i = 0; sources[i] && error == -ENOENT; i++) {
        size_t length = strlen(sources[i]->name);
        if (!colons || (colons == name + length && !strncasecmp(name, sources[i]->name, length)))
            error = find_in(sources[i], colons ? colons + strlen(":::") : name, &event);
    }
    if (error == -ENOENT && strpbrk(name, "*?["))
        return find_glob(catalogue, events, name);
    if (error == -ENOENT)
        error = catalogue.describe_other(name, &event);
    if (!error)
        return append(events, event);
    return error == -ENOENT ? suggest(catalogue, name) : error;
}

static bool is_listed(struct catalogue catalogue, const char *name)
{
    event_list found = {0};
    bool listed = false;

    match_one(catalogue, &found, "*", 0);
    for (size_t i = 0; found.items && i < found.count; i++)
        listed |= strcasecmp(name, found.items[i].name) == 0 ||
                  strcasecmp(name, found.items[i].info.name) == 0;
    if (!listed)
        listed = match_one(catalogue, &found, name, 0) > 0;
    free(found.items);
    return listed;
}

/* Cuts `names` at its last semicolons, until it is a listed name or has none. */
static void cut_to_first_name(struct catalogue catalogue, char *names)
{
    for (char *last; (last = strrchr(names, ';'));) {
        if (is_listed(catalogue, names))
            return;
        *last = '\0';
    }
}

/* A semicolon parts names, unless it lies within one. */
static int find_between_semicolons(struct catalogue catalogue, event_list *events,
                                   const char *names)
{
    int first_error = 0;

    for (names += strspn(names, ";"); *names; names += strspn(names, ";")) {
        char *name = strdup(names);
        if (!name)
            return no_memory();
        cut_to_first_name(catalogue, name);
        int error = find_one(catalogue, events, name);
        if (!first_error)
            first_error = error;
        names += strlen(name);
        free(name);
    }
    return first_error;
}

/* An event that was also named in full does not count as brought by a glob. */
static int drop_repeats(event_list *events)
{
    struct tare_names seen = {0};
    size_t kept = 0;
    int first = 0;

    for (size_t i = 0; first >= 0 && i < events->count; i++) {
        first = tare_names_add(&seen, events->items[i].name);
        if (first == (int)kept)
            events->items[kept++] = events->items[i];
        else if (first >= 0 && !events->items[i].glob)
            events->items[first].glob = 0;
    }
    events->count = kept;
    tare_names_free(&seen);
    return first < 0 ? no_memory() : 0;
}

int events_look_up(struct catalogue catalogue, event_list *events, const char *list)
{
    char *copy = strdup(list), *rest;
    int first_error = 0;

    if (!copy)
        return no_memory();
    for (char *names = strtok_r(copy, ", \t\r\n", &rest); names;
         names = strtok_r(NULL, ", \t\r\n", &rest)) {
        int error = find_between_semicolons(catalogue, events, names);
        if (!first_error)
            first_error = error;
    }
    free(copy);
    if (!first_error && !events->count) {
        tare_log("the list of events is empty");
        return -EINVAL;
    }
    int error = drop_repeats(events);
    return first_error ? first_error : error;
}

int events_add_energy(event_list *events)
{
    for (size_t i = 0, count = events->count; i < count; i++) {
        if (!events->items[i].info.power_meter)
            continue;
        if (append(events, energy_of(&events->items[i])) != 0)
            return -ENOMEM;
    }
    return drop_repeats(events);
}
