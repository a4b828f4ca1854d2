#include "events/region_events.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/log.h"
#include "base/plugin.h"
#include "events/software.h"

static int encode(const char *name, struct perf_term *terms, const char **reason)
{
#ifdef HAVE_PFM
    static const struct processor_events *_Atomic processor;

    if (!processor)
        processor = plugin_load("processor");
    *reason = "a part of tare is missing";
    return processor ? processor->encode(name, terms, reason) : -ENOTSUP;
#else
    (void)terms;
    *reason = "regions read the processor's events only in a tare that was built with libpfm";
    return strstr(name, ":::") ? -ENOENT : -ENOTSUP;
#endif
}

static int describe_other(const char *name, struct named_event *event)
{
    struct perf_term terms[PERF_TERMS_MAX];
    const char *reason;

    if (software_describe(name, event))
        return 0;
    int count = encode(name, terms, &reason);
    if (count < 0 && count != -ENOENT)
        tare_log("%s: %s", name, reason);
    *event = (struct named_event){0};
    snprintf(event->name, sizeof event->name, "%s", name);
    return count < 0 ? count : 0;
}

static bool find_clock(struct region_event *event)
{
    static const struct {
        const char *name;
        clockid_t clock;
    } clocks[] = {{"clock:thread_cpu_ns", CLOCK_THREAD_CPUTIME_ID},
                  {"clock:process_cpu_ns", CLOCK_PROCESS_CPUTIME_ID},
                  {"clock:wall_ns", CLOCK_MONOTONIC_RAW}};

    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        if (strcmp(event->named.info.name, clocks[i].name) == 0) {
            event->origin = FROM_CLOCK;
            event->clock = clocks[i].clock;
            return true;
        }
    }
    return false;
}

/* Fills in the rest from `named`. Returns why regions cannot read it, or NULL. */
static const char *find_origin(struct region_event *event)
{
    const struct named_event *named = &event->named;
    const char *reason = NULL;

    if (event_is_of(named, "timing"))
        return find_clock(event) ? NULL : "regions have their own times already";
    if (named->integrated || named->info.gauge)
        return "regions read only counters, and this is a level; sample it with `tare record -e`";
    if (named->source) {
        event->origin = FROM_FILES;
        return NULL;
    }
    if (named->code >= SOFTWARE_CODES) {
        event->origin = FROM_SOFTWARE;
        event->terms[event->term_count++] =
            (struct perf_term){.request = software_request(named), .factor = 1};
        return NULL;
    }
    event->origin = FROM_HARDWARE;
    event->term_count = encode(named->name, event->terms, &reason);
    return event->term_count < 0 ? reason : NULL;
}

static int append(region_event_list *events, const struct named_event *named, bool may_skip)
{
    struct region_event event = {.named = *named};
    const char *reason = find_origin(&event);

    if (reason && may_skip)
        return 0;
    struct region_event *last = reason ? NULL : ARRAY_APPEND(events);
    if (!last) {
        tare_log("%s: %s", named->name, reason ? reason : "there is no memory for it");
        return -EINVAL;
    }
    *last = event;
    return 0;
}

/* The events of one glob are next to each other, and it needs only one that regions can read. */
static int append_all(region_event_list *events, const event_list *found)
{
    int first_error = 0;

    for (size_t i = 0; i < found->count; i++) {
        const struct named_event *named = &found->items[i];
        bool has_more = i + 1 < found->count && named[1].glob == named->glob;
        bool has_any = events->count && events->items[events->count - 1].named.glob == named->glob;
        int error = append(events, named, named->glob && (has_more || has_any));
        if (!first_error)
            first_error = error;
        if (events->count > REGION_COUNTERS_MAX) {
            tare_log("regions read at most %d events, so %s and those after it are left out",
                     REGION_COUNTERS_MAX, named->name);
            events->count--;
            return -E2BIG;
        }
    }
    return first_error;
}

static int look_up(event_list *found, const char *list, const struct tare_source *timing)
{
    const struct tare_source *sources[] = {&tare_infiniband_source, &tare_sysfs_source, timing,
                                           NULL};

    return events_look_up((struct catalogue){.sources = sources, .describe_other = describe_other},
                          found, list);
}

/* Most processes of a command run no region, so they say nothing about the list. */
void region_events_load(const char *list, const struct tare_source *timing)
{
    event_list found = {0};

    tare_log_redirect(log_nowhere);
    look_up(&found, list, timing);
    tare_log_redirect(NULL);
    free(found.items);
}

int region_events_find(region_event_list *events, const char *list,
                       const struct tare_source *timing)
{
    event_list found = {0};
    int error = look_up(&found, list, timing);
    int refusal = append_all(events, &found);

    free(found.items);
    return error ? error : refusal;
}

static enum counter_scope scope_of(const struct region_event *event)
{
    if (event->origin != FROM_CLOCK)
        return event->origin == FROM_FILES ? SCOPE_NODE : SCOPE_THREAD;
    return event->clock == CLOCK_PROCESS_CPUTIME_ID ? SCOPE_PROCESS : SCOPE_THREAD;
}

struct trace_counter region_event_counter(const struct region_event *event)
{
    struct trace_counter counter = {.scope = scope_of(event),
                                    .role = counter_role(event->named.name)};

    snprintf(counter.name, sizeof counter.name, "%.*s", TARE_EVENT_NAME_MAX, event->named.name);
    snprintf(counter.unit, sizeof counter.unit, "%s", event->named.info.unit);
    return counter;
}
