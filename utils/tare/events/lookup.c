#include "lookup.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "../libraries.h"
#include "analysis/memory.h"
#include "base/log.h"
#include "base/names.h"
#include "cpu.h"

static bool describe(struct named_event *event, const struct tare_source *source, int code)
{
    *event = (struct named_event){.source = source, .code = code, .info.size = sizeof event->info};
    return source->describe(code, &event->info) == 0 &&
           snprintf(event->name, sizeof event->name, "%s:::%s", source->name, event->info.name) > 0;
}

static struct named_event energy_of(const struct named_event *meter)
{
    struct named_event energy = *meter;

    strcat(energy.name, ENERGY_SUFFIX);
    strcpy(energy.info.unit, "uJ");
    energy.info.gauge = energy.info.power_meter = false;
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

/* With a `glob`, the energy of power meters can match too. */
static size_t match(event_list *events, const char *const *patterns, int glob)
{
    const struct tare_source *const *sources = event_sources();
    size_t before = events->count;
    struct named_event event;

    for (size_t i = 0; sources[i]; i++) {
        for (int code = -1; (code = sources[i]->next(code)) >= 0;) {
            if (!describe(&event, sources[i], code))
                continue;
            event.glob = glob;
            if (glob && event.info.power_meter && !matches(&event, patterns))
                event = energy_of(&event);
            if (matches(&event, patterns))
                *PUSH(events) = event;
        }
    }
    return events->count - before;
}

size_t events_match(event_list *events, const char *pattern)
{
    return match(events, (const char *const[]){pattern, NULL}, 0);
}

static size_t edit_distance(const char *typed, const char *listed)
{
    size_t row[TARE_EVENT_NAME_MAX + 1] = {0}, length = strlen(listed);

    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (tolower((unsigned char)*typed) !=
                                          tolower((unsigned char)listed[i - 1]));
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static int suggest(const char *name)
{
    event_list all = {0};
    const char *nearest = NULL;
    size_t least = strlen(name) / 4 + 2;

    events_match(&all, "*");
    EACH (event, &all) {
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

static int find_in(const struct tare_source *source, const char *name, struct named_event *event)
{
    int code = source->lookup(name), bare = (int)strlen(name) - (int)strlen(ENERGY_SUFFIX);

    if (code != -ENOENT || bare <= 0 || strcasecmp(name + bare, ENERGY_SUFFIX) != 0)
        return code < 0 ? code : describe(event, source, code) ? 0 : -ENOENT;
    OWNED *meter = text_of("%.*s", bare, name);
    if (!describe(event, source, source->lookup(meter)) || !event->info.power_meter)
        return -ENOENT;
    *event = energy_of(event);
    return 0;
}

static int find_glob(event_list *events, const char *pattern)
{
    static int globs;

    if (match(events, (const char *const[]){pattern, NULL}, ++globs))
        return 0;
    tare_log("no event matches %s; `tare list` shows what there is", pattern);
    return -ENOENT;
}

static int find_one(event_list *events, const char *name)
{
    const struct tare_source *const *sources = event_sources();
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
            error = find_in(sources[i], colons ? colons + 3 : name, &event);
    }
    if (error == -ENOENT && strpbrk(name, "*?["))
        return find_glob(events, name);
    if (error == -ENOENT)
        error = cpu_describe(name, &event);
    if (!error)
        *PUSH(events) = event;
    return error == -ENOENT ? suggest(name) : error;
}

static bool is_listed(const char *name)
{
    event_list found = {0};

    events_match(&found, "*");
    bool listed = false;
    EACH (event, &found)
        listed |= strcasecmp(name, event->name) == 0 || strcasecmp(name, event->info.name) == 0;
    listed = listed || events_match(&found, name);
    free(found.items);
    return listed;
}

/* A semicolon parts names, unless it lies within one. */
static int find_between_semicolons(event_list *events, char *names)
{
    int error = 0;

    while (!error && *(names += strspn(names, ";"))) {
        OWNED *name = text_of("%s", names);
        for (char *last; (last = strrchr(name, ';')) && !is_listed(name);)
            *last = '\0';
        error = find_one(events, name);
        names += strlen(name);
    }
    return error;
}

static void drop_repeats(event_list *events)
{
    struct tare_names seen = {0};
    size_t kept = 0;

    EACH (event, events) {
        int first = tare_names_add(&seen, event->name);
        if (first == (int)kept)
            events->items[kept++] = *event;
        else if (first >= 0 && !event->glob)
            events->items[first].glob = 0;
    }
    events->count = kept;
    tare_names_free(&seen);
}

int events_find(event_list *events, const char *list)
{
    OWNED *copy = text_of("%s", list);
    char *rest;
    int error = 0;

    for (char *names = strtok_r(copy, ", \t\r\n", &rest); names && !error;
         names = strtok_r(NULL, ", \t\r\n", &rest))
        error = find_between_semicolons(events, names);
    drop_repeats(events);
    if (!error && !events->count) {
        tare_log("the list of events is empty");
        return -EINVAL;
    }
    return error;
}

void events_find_default(event_list *events)
{
    static const char *const patterns[] = {"infiniband:::*[0-9]:[rt]x_bytes",
                                           "sysfs:::cxi:*[0-9]:[rt]x_bytes",
                                           "sysfs:::net:*:[rt]x_bytes",
                                           "sysfs:::block:[!lrz]*:read_bytes",
                                           "sysfs:::block:[!lrz]*:write_bytes",
                                           "sysfs:::*:energy_uj",
                                           "sysfs:::cray:*energy",
                                           NULL};

    match(events, patterns, DEFAULT_GLOB);
}

void events_add_energy(event_list *events)
{
    for (size_t i = 0, count = events->count; i < count; i++) {
        if (events->items[i].info.power_meter) {
            struct named_event energy = energy_of(&events->items[i]);
            *PUSH(events) = energy;
        }
    }
    drop_repeats(events);
}

static char obstacle[1024];

static void keep_obstacle(const char *line, size_t length)
{
    size_t prefix = strlen("tare: ");

    snprintf(obstacle, sizeof obstacle, "%.*s", (int)(length - prefix - 1), line + prefix);
}

const char *event_obstacle(const struct named_event *event)
{
    struct tare_set *set = must(event->source->create());

    obstacle[0] = '\0';
    redirect_logs(keep_obstacle);
    int slot = event->source->add(set, event->code);
    redirect_logs(NULL);
    event->source->destroy(set);
    return slot >= 0 ? NULL : obstacle[0] ? obstacle : tare_error_text(slot);
}
