#include "list.h"

#include <stdio.h>

#include "../libraries.h"
#include "analysis/memory.h"
#include "base/log.h"
#include "cpu.h"

static struct catalogue catalogue(void)
{
    return (struct catalogue){event_sources(), cpu_describe};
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
