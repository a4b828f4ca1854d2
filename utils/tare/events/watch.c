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
    METER_GAP_NS = 1000000000
};

struct group {
    const struct named_event *first;
    struct tare_set *set;
    int handle; /* PAPI's set, or a software event's descriptor */
    int count;
    bool failed;
    const long long *values;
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

static bool belongs(const struct group *group, const struct named_event *event)
{
    return group->first->source == event->source &&
           group->count < (event->source ? event->source->set_max : TARE_SET_MAX) &&
           !is_software(event) && (event->source || group->first->code == event->code);
}

static struct group *group_for(struct watch *watch, const struct named_event *event, pid_t command)
{
    EACH (group, &watch->groups)
        if (belongs(group, event))
            return group;

    struct group *group = PUSH(&watch->groups);
    group->first = event;
    if (event->source) {
        group->set = must(event->source->create());
    } else {
        group->handle = (is_software(event) ? open_software : cpu_create)(event, command);
        group->values = group->own_values = NEW(long long, TARE_SET_MAX);
    }
    return group->handle < 0 ? NULL : group;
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
    struct group *group = group_for(watch, event, command);
    if (!group)
        return -EIO;
    int slot = group->set           ? event->source->add(group->set, event->code)
               : is_software(event) ? 0
                                    : cpu_add(group->handle, event);
    if (slot < 0)
        return slot;
    group->count++;
    *PUSH(&watch->readings) =
        (struct reading){.event = event, .group = group - watch->groups.items, .slot = slot};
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
    return is_shortage(error) ? add(watch, event, command) : 0;
}

/* The events of one glob are next to each other. */
static int add_all(struct watch *watch, const event_list *events, pid_t command)
{
    bool glob_has_any = false;

    EACH (event, events) {
        int error = (event->glob == DEFAULT_GLOB ? add_default : add)(watch, event, command);
        bool last = event + 1 == events->items + events->count || event[1].glob != event->glob;
        if (error && (!event->glob || is_shortage(error) || (last && !glob_has_any)))
            return error;
        glob_has_any = !last && (glob_has_any || !error);
    }
    return 0;
}

int watch_start(struct watch *watch, const event_list *events, pid_t command)
{
    int error = add_all(watch, events, command);

    EACH (group, &watch->groups)
        if (!error && !is_software(group->first))
            error = group->set ? group->first->source->start(group->set) : cpu_start(group->handle);
    /* A start can take long. The baselines are taken as a read is, so that all count as long. */
    watch->read_ns = clock_ns(CLOCK_MONOTONIC);
    EACH (group, &watch->groups)
        if (!error && group->set)
            error = group->first->source->reset(group->set);
    return error;
}

/* A meter gives its mean over the time just past. Where that is not known, the energy is stale from
 * then on. */
static void integrate(struct reading *reading, long long microwatts, int status, uint64_t ns)
{
    bool stale = reading->status & TARE_STALE || status & TARE_READ_FAILED || ns > METER_GAP_NS;

    reading->microjoules += (double)microwatts * (double)ns / 1e9;
    reading->value = (long long)reading->microjoules;
    reading->status = status | (stale ? TARE_STALE : 0);
}

void watch_read(struct watch *watch, bool fresh)
{
    uint64_t previous_ns = watch->read_ns;

    if (fresh)
        watch->read_ns = clock_ns(CLOCK_MONOTONIC);
    EACH (group, &watch->groups) {
        const struct tare_source *source = group->first->source;
        if (source)
            (fresh ? source->read_fresh : source->read)(group->set, &group->values);
        else if (!group->failed)
            group->failed = (is_software(group->first) ? read_software : cpu_read)(
                                group->handle, group->own_values) != 0;
    }
    EACH (reading, &watch->readings) {
        const struct group *group = &watch->groups.items[reading->group];
        long long value = group->values[reading->slot];
        int status = group->set ? reading->event->source->status(group->set, reading->slot)
                                : group->failed * TARE_READ_FAILED;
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
