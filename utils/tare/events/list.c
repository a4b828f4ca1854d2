#include "list.h"

#include <assert.h>
#include <stdio.h>

#include "../libraries.h"
#include "analysis/memory.h"
#include "base/log.h"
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

/* A source returns only an errno. It tells the user which file failed, and what to do about it,
 * through its log, so that is where the text for `tare list --check` has to come from. */
static char logged_reason[EVENT_REASON_SIZE];

static void keep_reason(const char *line, size_t length)
{
    size_t prefix = strlen("tare: "), newline = 1;

    snprintf(logged_reason, sizeof logged_reason, "%.*s", (int)(length - prefix - newline),
             line + prefix);
}

int event_try(const struct named_event *event, char reason[EVENT_REASON_SIZE])
{
    assert(event->source);
    struct tare_set *set = must(event->source->create());

    logged_reason[0] = '\0';
    redirect_logs(keep_reason);
    int result = event->source->add(set, event->code);
    redirect_logs(NULL);
    event->source->destroy(set);
    if (result >= 0)
        return 0;
    snprintf(reason, EVENT_REASON_SIZE, "%s",
             logged_reason[0] ? logged_reason : tare_error_text(result));
    return result;
}
