#include "cpu.h"

#include <errno.h>
#include <papi.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "events/software.h"

static int check(int result, const char *what)
{
    if (result >= 0)
        return 0;
    tare_log("%s: %s", what, PAPI_strerror(result));
    return -EIO;
}

static int explain_unknown(const char *name)
{
    const PAPI_component_info_t *processor = PAPI_get_component_info(0);

    if (!processor || !processor->disabled ||
        (strncmp(name, "PAPI_", strlen("PAPI_")) != 0 &&
         strncmp(name, "perf::", strlen("perf::")) != 0))
        return -ENOENT;
    tare_log("%s: PAPI cannot count this processor's events: %s", name, processor->disabled_reason);
    return -ENODEV;
}

int cpu_describe(const char *name, struct named_event *event)
{
    PAPI_event_info_t info = {0};
    int code;

    if (software_describe(name, event))
        return 0;
    if (!PAPI_is_initialized() && check(PAPI_library_init(PAPI_VER_CURRENT), "PAPI"))
        return -EIO;
    if (PAPI_event_name_to_code(name, &code) != PAPI_OK)
        return explain_unknown(name);
    PAPI_get_event_info(code, &info);
    *event = (struct named_event){.code = PAPI_get_event_component(code)};
    snprintf(event->name, sizeof event->name, "%s", name);
    snprintf(event->info.unit, sizeof event->info.unit, "%.31s", info.units);
    return 0;
}

bool cpu_is_per_process(const struct named_event *event)
{
    if (event->source)
        return false;
    if (event->code >= SOFTWARE_CODES)
        return true;
    const PAPI_component_info_t *component = PAPI_get_component_info(event->code);
    return component && strcmp(component->name, "perf_event") == 0;
}

int cpu_create(const struct named_event *event, pid_t command)
{
    int set = PAPI_NULL;

    if (check(PAPI_create_eventset(&set), event->name))
        return -EIO;
    if (check(PAPI_assign_eventset_component(set, event->code), event->name))
        return -EIO;
    if (!cpu_is_per_process(event))
        return set;
    PAPI_option_t option = {.inherit = {.eventset = set, .inherit = PAPI_INHERIT_ALL}};
    if (check(PAPI_set_opt(PAPI_INHERIT, &option), event->name))
        return -EIO;
    if (check(PAPI_attach(set, command), event->name))
        return -EIO;
    return set;
}

int cpu_add(int set, const struct named_event *event)
{
    if (check(PAPI_add_named_event(set, event->name), event->name))
        return -EIO;
    return PAPI_num_events(set) - 1;
}

int cpu_start(int set)
{
    return check(PAPI_start(set), "starting PAPI's events");
}

int cpu_read(int set, long long *values)
{
    return check(PAPI_read(set, values), "reading PAPI's events");
}
