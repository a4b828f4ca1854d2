#include "watch.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "../libraries.h"
#include "analysis/memory.h"
#include "base/clock.h"
#include "base/log.h"
#include "counters/mode.h"
#include "cpu.h"
#include "events/software.h"

#pragma weak tare_read_mode

enum {
    METER_POLL_NS = 50000000, /* the time over which Grace's meters average */
    METER_GAP_NS = 1000000000 /* after a longer time between reads, a meter's energy is stale */
};

/* Events that one call reads. */
struct event_group {
    const struct named_event *first;
    struct tare_set *set; /* NULL unless they are of one of tare's sources */
    int handle;           /* otherwise PAPI's set, or a software event's descriptor */
    int count;
    bool failed;             /* a read of `handle` */
    const long long *values; /* the array of `set`, or `own_values` */
    long long *own_values;
};

static bool is_software(const struct named_event *event)
{
    return !event->source && event->code >= SOFTWARE_CODES;
}

/* It counts the command and its children. */
static int open_software(const struct named_event *event, pid_t command)
{
    struct perf_request request = software_request(event);

    request.attributes.inherit = true;
    int fd = perf_open(request, command, -1);
    if (fd < 0)
        perf_log_failure(event->name, request, fd);
    return fd;
}

static int read_software(int fd, long long *value)
{
    return read(fd, value, sizeof *value) == sizeof *value ? 0 : -EIO;
}

static bool can_join(const struct event_group *group, const struct named_event *event)
{
    if (group->first->source != event->source || is_software(event))
        return false;
    if (event->source)
        return group->count < event->source->set_max;
    /* For an event of PAPI, `code` is its component. */
    return group->first->code == event->code && group->count < TARE_SET_MAX;
}

static struct event_group *group_for(struct watch *watch, const struct named_event *event,
                                     pid_t command)
{
    EACH (group, &watch->groups)
        if (can_join(group, event))
            return group;

    struct event_group *group = PUSH(&watch->groups);
    group->first = event;
    if (event->source) {
        group->set = must(event->source->create());
    } else {
        group->handle =
            is_software(event) ? open_software(event, command) : cpu_create(event, command);
        group->values = group->own_values = NEW(long long, TARE_SET_MAX);
    }
    return group->handle < 0 ? NULL : group;
}

/* Returns the event's slot. */
static int add_to_group(struct event_group *group, const struct named_event *event)
{
    if (event->source)
        return event->source->add(group->set, event->code);
    if (is_software(event))
        return 0;
    return cpu_add(group->handle, event);
}

static int add(struct watch *watch, const struct named_event *event, pid_t command)
{
    if (event_is_of(event, "timing") && strcmp(event->info.name, "clock:wall_ns") != 0) {
        tare_log("%s can be read only inside the program; `tare record` and TARE_REPORT time its "
                 "regions",
                 event->name);
        return -EINVAL;
    }
    if (!command && cpu_is_per_process(event)) {
        tare_log("%s counts a command; give one after --", event->name);
        return -EINVAL;
    }
    struct event_group *group = group_for(watch, event, command);
    if (!group)
        return -EIO;
    int slot = add_to_group(group, event);
    if (slot < 0)
        return slot;
    group->count++;
    *PUSH(&watch->readings) =
        (struct watched_event){.event = event, .group = group - watch->groups.items, .slot = slot};
    uint64_t poll_ns = event->integrated ? METER_POLL_NS : event->info.poll_ms * UINT64_C(1000000);
    if (poll_ns && (!watch->poll_ns || poll_ns < watch->poll_ns))
        watch->poll_ns = poll_ns;
    return 0;
}

void watch_without_sampler(void)
{
    if (has_counters() && tare_read_mode().way == READ_SAMPLED)
        setenv("TARE_READ", "batch", 1);
}

static bool is_shortage(int error)
{
    return error == -EMFILE || error == -ENFILE || error == -ENOMEM;
}

/* Nobody asked for an event of the default list, so only a shortage is worth a word. */
static int add_default(struct watch *watch, const struct named_event *event, pid_t command)
{
    redirect_logs(log_nowhere);
    int error = add(watch, event, command);
    redirect_logs(NULL);
    if (!is_shortage(error))
        return 0;
    return add(watch, event, command); /* again, to log it */
}

/* The events of one glob are next to each other. */
static int add_all(struct watch *watch, const event_list *events, pid_t command)
{
    bool glob_has_any = false;

    EACH (event, events) {
        int error = event->glob == DEFAULT_GLOB ? add_default(watch, event, command)
                                                : add(watch, event, command);
        bool ends_glob = event + 1 == events->items + events->count || event[1].glob != event->glob;
        if (!error)
            glob_has_any = true;
        else if (!event->glob || is_shortage(error) || (ends_glob && !glob_has_any))
            return error;
        if (ends_glob)
            glob_has_any = false;
    }
    return 0;
}

static int start_group(const struct event_group *group)
{
    if (group->set)
        return group->first->source->start(group->set);
    if (is_software(group->first))
        return 0;
    return cpu_start(group->handle);
}

int watch_start(struct watch *watch, const event_list *events, pid_t command)
{
    int error = add_all(watch, events, command);

    EACH (group, &watch->groups)
        if (!error)
            error = start_group(group);
    /* A start can take long. So the baselines are taken afterwards, in the order of a read, and all
     * events count for the same time. */
    watch->read_ns = clock_ns(CLOCK_MONOTONIC);
    EACH (group, &watch->groups)
        if (!error && group->set)
            error = group->first->source->reset(group->set);
    return error;
}

/* A meter gives its mean over the time just past. Where that is not known, the energy is stale from
 * then on. */
static void integrate(struct watched_event *reading, long long microwatts, int status, uint64_t ns)
{
    bool stale = reading->status & TARE_STALE || status & TARE_READ_FAILED || ns > METER_GAP_NS;

    reading->microjoules += (double)microwatts * (double)ns / 1e9;
    reading->value = (long long)reading->microjoules;
    reading->status = status | (stale ? TARE_STALE : 0);
}

static void read_group(struct event_group *group, bool fresh)
{
    const struct tare_source *source = group->first->source;

    if (group->failed)
        return;
    if (source && fresh)
        source->read_fresh(group->set, &group->values);
    else if (source)
        source->read(group->set, &group->values);
    else if (is_software(group->first))
        group->failed = read_software(group->handle, group->own_values) != 0;
    else
        group->failed = cpu_read(group->handle, group->own_values) != 0;
}

static int status_of(const struct event_group *group, int slot)
{
    if (group->set)
        return group->first->source->status(group->set, slot);
    return group->failed ? TARE_READ_FAILED : 0;
}

void watch_read(struct watch *watch, bool fresh)
{
    uint64_t previous_ns = watch->read_ns;

    if (fresh)
        watch->read_ns = clock_ns(CLOCK_MONOTONIC);
    EACH (group, &watch->groups)
        read_group(group, fresh);
    EACH (reading, &watch->readings) {
        const struct event_group *group = &watch->groups.items[reading->group];
        long long value = group->values[reading->slot];
        int status = status_of(group, reading->slot);
        if (reading->event->integrated) {
            integrate(reading, value, status, watch->read_ns - previous_ns);
        } else {
            reading->value = value;
            reading->status = status;
        }
    }
}

void watch_end(struct watch *watch)
{
    EACH (group, &watch->groups) {
        if (group->set)
            group->first->source->destroy(group->set);
        if (is_software(group->first) && group->handle >= 0)
            close(group->handle);
        free(group->own_values);
    }
    free(watch->groups.items);
    free(watch->readings.items);
}
