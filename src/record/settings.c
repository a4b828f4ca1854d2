#include "record/settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/array.h"
#include "base/log.h"
#include "base/number.h"
#include "format/format.h"
#include "record/control.h"

enum {
    SUMMARY_BUDGET = TARE_HUNDRED_PERCENT / 20 /* 5%, unless TARE_BUDGET is set */
};

struct settings settings;

static const char *value_of(const char *variable)
{
    const char *value = secure_getenv(variable);

    return value && *value ? value : NULL;
}

bool settings_path(const char *variable, char path[PATH_MAX])
{
    const char *value = value_of(variable);

    path[0] = '\0';
    if (!value)
        return false;
    size_t length = 0;
    if (value[0] != '/' && getcwd(path, PATH_MAX))
        length = strlen(path);
    size_t room = PATH_MAX - length;
    if (snprintf(path + length, room, "%s%s", length ? "/" : "", value) < (int)room)
        return true;
    tare_log("%s is ignored: the path is longer than %d bytes", variable, PATH_MAX - 1);
    path[0] = '\0';
    return false;
}

static int parse_switch(const char *text, uint64_t *on)
{
    static const struct {
        const char *off, *on;
    } words[] = {{"0", "1"}, {"no", "yes"}, {"off", "on"}, {"false", "true"}};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        bool is_on = strcasecmp(text, words[i].on) == 0;
        if (is_on || strcasecmp(text, words[i].off) == 0) {
            *on = is_on;
            return 0;
        }
    }
    return -EINVAL;
}

bool tare_is_switched_on(const char *variable)
{
    const char *value = value_of(variable);
    uint64_t on = false;

    if (value)
        parse_switch(value, &on);
    return on;
}

/* `preset` is the result if it is not set. A bad value turns recording off. */
static uint64_t load(const char *variable, int (*parse)(const char *, uint64_t *),
                     const char *wanted, uint64_t preset)
{
    const char *value = value_of(variable);
    uint64_t number = preset;

    if (value && parse(value, &number) != 0) {
        tare_log("%s=%s is not %s; nothing is recorded", variable, value, wanted);
        settings.folder[0] = '\0';
    }
    return number;
}

/* A copy, since a program may write over its environment. */
static bool load_text(const char *variable, char *text, size_t size, const char *preset,
                      const char *consequence)
{
    const char *value = value_of(variable);

    if (snprintf(text, size, "%s", value ? value : preset) < (int)size)
        return true;
    tare_log("%s is longer than %zu bytes; %s", variable, size - 1, consequence);
    return false;
}

static bool load_region_counters(void)
{
    static const char consequence[] = "regions read no counters";
    const char *kinds = value_of("TARE_REGION_KINDS");
    uint64_t mask = 0;
    int error = kinds ? tare_parse_kinds(kinds, &mask) : 0;

    settings.region_kinds = mask;
    if (error) {
        tare_log("TARE_REGION_KINDS=%s is not " TARE_KINDS_WANTED "; %s", kinds, consequence);
        return false;
    }
    if (!load_text("TARE_REGION_NAMES", settings.region_names, sizeof settings.region_names, "",
                   consequence))
        return false;
    return load_text("TARE_REGION_EVENTS", settings.region_events, sizeof settings.region_events,
                     "", consequence);
}

void settings_load(void)
{
    settings_path("TARE_TRACE", settings.folder);
    settings.max_size = load("TARE_MAX_SIZE", tare_parse_size, "a size such as 500M", 0);
    settings.unmapped = load("TARE_NO_MMAP", parse_switch, "0 or 1", false);
    settings.summary = load("TARE_SUMMARY", parse_switch, "0 or 1", false);
    settings.budget = (double)load("TARE_BUDGET", tare_parse_percent, TARE_PERCENT_WANTED,
                                   settings.summary ? SUMMARY_BUDGET : 0) /
                      TARE_HUNDRED_PERCENT;
    settings.switches =
        CONTROL_KINDS & ~load("TARE_KINDS", tare_parse_kinds, TARE_KINDS_WANTED, CONTROL_KINDS);
    if (load("TARE_PAUSED", parse_switch, "0 or 1", false))
        settings.switches |= CONTROL_PAUSED;
    settings.skip = load("TARE_SKIP", tare_parse_count, "a whole number", 0);
    settings.every = load("TARE_EVERY", tare_parse_count, "a whole number", 1);
    settings.max_calls = load("TARE_MAX_CALLS", tare_parse_count, "a whole number", UINT64_MAX);
    if (!load_text("TARE_THIN", settings.thin_pattern, sizeof settings.thin_pattern, "*",
                   "nothing is recorded"))
        settings.folder[0] = '\0';
    if (!load_region_counters())
        settings.region_events[0] = '\0';
}
