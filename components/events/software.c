#include "events/software.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CGROUP_SWITCHES = 11, /* older headers lack it */
    SPELLINGS_MAX = 3,
    NOT_GIVEN = -1
};

/* By the kernel's number for the event. */
static const char *const names[][SPELLINGS_MAX] = {
    [PERF_COUNT_SW_CPU_CLOCK] = {"PERF_COUNT_SW_CPU_CLOCK", "CPU-CLOCK"},
    [PERF_COUNT_SW_TASK_CLOCK] = {"PERF_COUNT_SW_TASK_CLOCK", "TASK-CLOCK"},
    [PERF_COUNT_SW_PAGE_FAULTS] = {"PERF_COUNT_SW_PAGE_FAULTS", "PAGE-FAULTS", "FAULTS"},
    [PERF_COUNT_SW_CONTEXT_SWITCHES] = {"PERF_COUNT_SW_CONTEXT_SWITCHES", "CONTEXT-SWITCHES", "CS"},
    [PERF_COUNT_SW_CPU_MIGRATIONS] = {"PERF_COUNT_SW_CPU_MIGRATIONS", "CPU-MIGRATIONS",
                                      "MIGRATIONS"},
    [PERF_COUNT_SW_PAGE_FAULTS_MIN] = {"PERF_COUNT_SW_PAGE_FAULTS_MIN", "MINOR-FAULTS"},
    [PERF_COUNT_SW_PAGE_FAULTS_MAJ] = {"PERF_COUNT_SW_PAGE_FAULTS_MAJ", "MAJOR-FAULTS"},
    [CGROUP_SWITCHES] = {"PERF_COUNT_SW_CGROUP_SWITCHES", "CGROUP-SWITCHES"}};

/* What follows the name, as in ":u=1:k=0". */
struct qualifiers {
    int user, kernel, cpu;
};

/* A number, or y, t, n or f for yes and no; up to the next colon. Returns it, or -1. */
static int parse_value(const char *text)
{
    char *end = (char *)text + 1;
    long number;

    if (*text && strchr("yYtT", *text))
        number = 1;
    else if (*text && strchr("nNfF", *text))
        number = 0;
    else
        number = strtol(text, &end, 0);
    if (end == text || (*end && *end != ':') || number < 0 || number > INT_MAX)
        return -1;
    return (int)number;
}

/* PAPI's other qualifiers steer sampling and hardware, and change no count of these events. */
static bool parse_qualifier(const char *text, struct qualifiers *qualifiers)
{
    char key[TARE_EVENT_NAME_MAX + 1];

    snprintf(key, sizeof key, "%.*s", (int)strcspn(text, "=:"), text);
    const char *after_key = text + strlen(key);
    int number = *after_key == '=' ? parse_value(after_key + 1) : 1;

    if (number < 0)
        return false;
    if (strcasecmp(key, "u") == 0)
        qualifiers->user = number;
    else if (strcasecmp(key, "k") == 0)
        qualifiers->kernel = number;
    else if (strcasecmp(key, "cpu") == 0)
        qualifiers->cpu = number;
    else if (fnmatch("@(h|mg|mh|period|freq|precise|excl|pinned|hw_smpl)", key,
                     FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return false;
    return qualifiers->user <= 1 && qualifiers->kernel <= 1;
}

static bool parse_qualifiers(const char *name, struct qualifiers *qualifiers)
{
    for (const char *colon = strchr(name, ':'); colon; colon = strchr(colon + 1, ':'))
        if (!parse_qualifier(colon + 1, qualifiers))
            return false;
    return true;
}

static const char *without_prefix(const char *name)
{
    static const char *const prefixes[] = {"perf_event:::", "perf::"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            name += strlen(prefixes[i]);
    return name;
}

/* The kernel's number for the event, or -1. */
static int config_named(const char *name)
{
    for (size_t config = 0; config < COUNT_OF(names); config++)
        for (size_t i = 0; i < SPELLINGS_MAX && names[config][i]; i++)
            if (strcasecmp(name, names[config][i]) == 0)
                return (int)config;
    return -1;
}

bool software_describe(const char *name, struct named_event *event)
{
    const char *bare = without_prefix(name);
    char base[TARE_EVENT_NAME_MAX + 1];

    snprintf(base, sizeof base, "%.*s", (int)strcspn(bare, ":"), bare);
    int config = config_named(base);
    if (config < 0)
        return false;
    *event = (struct named_event){.code = SOFTWARE_CODES + config};
    snprintf(event->name, sizeof event->name, "%s", name);
    if (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK)
        strcpy(event->info.unit, "ns");
    return parse_qualifiers(bare, &(struct qualifiers){0});
}

struct perf_request software_request(const struct named_event *event)
{
    unsigned config = event->code - SOFTWARE_CODES;
    bool only_in_kernel = config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                          config == PERF_COUNT_SW_CPU_MIGRATIONS || config == CGROUP_SWITCHES;
    struct qualifiers qualifiers = {.user = NOT_GIVEN, .kernel = NOT_GIVEN, .cpu = -1};

    parse_qualifiers(without_prefix(event->name), &qualifiers);
    /* User mode only, as in PAPI, unless a mode is named or nothing could then be counted. */
    if (qualifiers.kernel == NOT_GIVEN)
        qualifiers.kernel = only_in_kernel && qualifiers.user == NOT_GIVEN;
    return (struct perf_request){.attributes = {.type = PERF_TYPE_SOFTWARE,
                                                .config = config,
                                                .exclude_user = !qualifiers.user,
                                                .exclude_kernel = !qualifiers.kernel},
                                 .cpu = qualifiers.cpu};
}
