#include "list.h"

#include "../libraries.h"
#include "cpu.h"

static struct catalogue catalogue(void)
{
    return (struct catalogue){.sources = event_sources(), .describe_other = cpu_describe};
}

bool events_find_listed(event_list *events, const char *pattern)
{
    return events_match(catalogue(), events, (const char *const[]){pattern, NULL}, 0) > 0;
}

int events_find(event_list *events, const char *list)
{
    return events_look_up(catalogue(), events, list);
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

    events_match(catalogue(), events, patterns, DEFAULT_GLOB);
}
