#include "events/software.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CGROUP_SWITCHES = 11 /* older headers lack it */
};

static const char *const names[][3] = {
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

/* PAPI's other qualifiers steer sampling and hardware, and change no count of these events. */
static bool parse_qualifier(const char *text, struct qualifiers *qualifiers)
{
    char key[TARE_EVENT_NAME_MAX + 1];

    snprintf(key, sizeof key, "%.*s", (int)strcspn(text, "=:"), text);
    const char *value = text[strlen(key)] == '=' ? text + strlen(key) + 1 : "1";
    char *end = (char *)value + 1;
    long number = *value && strchr("yYtT", *value)   ? 1
                  : *value && strchr("nNfF", *value) ? 0
                                                     : strtol(value, &end, 0);

    if (end == value || (*end && *end != ':') || number < 0 || number > INT_MAX)
        return false;
    if (strcasecmp(key, "u") == 0)
        qualifiers->user = (int)number;
    else if (strcasecmp(key, "k") == 0)
        qualifiers->kernel = (int)number;
    else if (strcasecmp(key, "cpu") == 0)
        qualifiers->cpu = (int)number;
    else if (fnmatch("@(h|mg|mh|period|freq|precise|excl|pinned|hw_smpl)", key,
                     FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return false;
    return qualifiers->user <= 1 && qualifiers->kernel <= 1;
}

static bool parse_qualifiers(const char *name, struct qualifiers *qualifiers)
{
    for (const char *colon = name; (colon = strchr(colon, ':'));)
        if (!parse_qualifier(++colon, qualifiers))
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

bool software_describe(const char *name, struct named_event *event)
{
    const char *bare = without_prefix(name);
    char base[TARE_EVENT_NAME_MAX + 1];

    snprintf(base, sizeof base, "%.*s", (int)strcspn(bare, ":"), bare);
    for (size_t i = 0; i < COUNT_OF(names) * 3; i++) {
        if (!names[i / 3][i % 3] || strcasecmp(base, names[i / 3][i % 3]) != 0)
            continue;
        *event = (struct named_event){.code = SOFTWARE_CODES + (int)i / 3};
        snprintf(event->name, sizeof event->name, "%s", name);
        strcpy(event->info.unit, i / 3 <= PERF_COUNT_SW_TASK_CLOCK ? "ns" : "");
        return parse_qualifiers(bare, &(struct qualifiers){0});
    }
    return false;
}

struct perf_request software_request(const struct named_event *event)
{
    unsigned config = event->code - SOFTWARE_CODES;
    bool only_in_kernel = config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                          config == PERF_COUNT_SW_CPU_MIGRATIONS || config == CGROUP_SWITCHES;
    struct qualifiers qualifiers = {.user = -1, .kernel = -1, .cpu = -1};

    parse_qualifiers(without_prefix(event->name), &qualifiers);
    /* User mode only, as in PAPI, unless a mode is named or nothing could then be counted. */
    if (qualifiers.kernel < 0)
        qualifiers.kernel = only_in_kernel && qualifiers.user < 0;
    return (struct perf_request){{.type = PERF_TYPE_SOFTWARE,
                                  .config = config,
                                  .exclude_user = !qualifiers.user,
                                  .exclude_kernel = !qualifiers.kernel},
                                 qualifiers.cpu};
}
