#include "region_events.h"

#include <errno.h>
#include <string.h>

#include "../command.h"
#include "../libraries.h"
#include "analysis/memory.h"
#include "base/log.h"
#include "record/settings.h"
#include "timing/thread_counters.h"

#define VARIABLE "TARE_REGION_EVENTS"

void region_events_add(char **list, const char *more)
{
    OWNED *earlier = *list;

    *list = earlier ? text_of("%s,%s", earlier, more) : text_of("%s", more);
}

static bool can_read(const char *list)
{
    const struct counter_reader *reader = library_counter_reader();
    struct thread_counters *open = reader ? reader->open(list, library_timing_source()) : NULL;
    const struct trace_counter *counters;
    bool has_left_out;

    if (!open)
        return false;
    reader->describe(&counters, &has_left_out);
    reader->close(open);
    return !has_left_out;
}

int region_events_pass_on(const char *list)
{
    if (!list && !getenv(VARIABLE) && (getenv("TARE_REGION_KINDS") || getenv("TARE_REGION_NAMES")))
        misused("give the counters that those regions are to read, with --region-events");
    if (!list)
        return 0;
    if (strlen(list) >= sizeof settings.region_events)
        misused("the list of --region-events is longer than %zu bytes",
                sizeof settings.region_events - 1);
    if (!can_read(list))
        return -EINVAL;
    setenv(VARIABLE, list, 1);
    return 0;
}
