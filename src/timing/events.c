#include "timing/events.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/event_name.h"
#include "base/log.h"

static const struct {
    const char *name, *unit, *description;
} fields[] = {
    [FIELD_CALLS] = {"calls", "calls", "Finished calls"},
    [FIELD_TOTAL] = {"total_ns", "ns", "Total time"},
    [FIELD_SELF] = {"self_ns", "ns", "Self time (without inner regions)"},
    [FIELD_MIN] = {"min_ns", "ns", "The shortest call"},
    [FIELD_MAX] = {"max_ns", "ns", "The longest call"},
    [FIELD_WALL] = {"wall_ns", "ns", "Elapsed time"},
    [FIELD_THREAD_CPU] = {"thread_cpu_ns", "ns", "CPU time of the thread that started the set"},
    [FIELD_PROCESS_CPU] = {"process_cpu_ns", "ns", "CPU time of all threads of the process"},
};

/* Listed in place of the regions that have yet to run. */
#define PATTERN "NAME"
#define STATUS ":status"

enum {
    LABEL_MAX = TARE_EVENT_NAME_MAX - (sizeof "timing:::region::total_ns" STATUS - 1)
};

static int encode(struct timing_event event)
{
    return (int)(event.region * FIELD_COUNT + event.field) * 2 + (event.status ? 1 : 0);
}

bool timing_event_decode(int code, struct timing_event *event)
{
    *event = (struct timing_event){
        .region = code / 2 / FIELD_COUNT, .field = code / 2 % FIELD_COUNT, .status = code % 2};
    if (code < 0)
        return false;
    if (event->field >= FIELD_WALL)
        return event->region == 0;
    return registry_get(event->region) != NULL;
}

static void label_of(const struct region *region, char label[LABEL_MAX + 1])
{
    tare_event_label(label, LABEL_MAX + 1, region->name);
}

int timing_event_next(int code)
{
    struct timing_event event;
    tare_region_t pattern = registry_reserve(PATTERN);

    if (!timing_event_decode(code, &event))
        return code < 0 ? encode((struct timing_event){.field = FIELD_WALL}) : -ENOENT;
    if (event.field != FIELD_MAX && event.field != FIELD_PROCESS_CPU)
        return encode((struct timing_event){.region = event.region, .field = event.field + 1});
    for (tare_region_t handle = event.region + 1; handle <= registry_count(); handle++)
        if (handle == pattern || registry_get(handle)->claimed)
            return encode((struct timing_event){.region = handle});
    return -ENOENT;
}

/* If the first `*length` bytes of `name` end in a colon and `suffix`, takes those off `*length`. */
static bool take_suffix(const char *name, size_t *length, const char *suffix)
{
    size_t size = strlen(suffix);

    if (*length <= size || name[*length - size - 1] != ':' ||
        strncmp(name + *length - size, suffix, size) != 0)
        return false;
    *length -= size + 1;
    return true;
}

static int region_labelled(const char *label, size_t length)
{
    char name[TRACE_TEXT_MAX + 1];

    if (length >= sizeof name || !tare_event_unlabel(name, label, length))
        return -ENOENT;
    tare_region_t handle = registry_reserve(name);
    return handle == REGION_REFUSED ? -ENOMEM : (int)handle;
}

int timing_event_lookup(const char *name)
{
    static const char region[] = "region:", clock[] = "clock";
    size_t length = strlen(name);
    struct timing_event event = {.status = take_suffix(name, &length, "status")};

    while (event.field < FIELD_COUNT && !take_suffix(name, &length, fields[event.field].name))
        event.field++;
    if (event.field == FIELD_COUNT || (event.status && field_is_gauge(event.field)))
        return -ENOENT;
    if (event.field >= FIELD_WALL)
        return length == strlen(clock) && !strncmp(name, clock, length) ? encode(event) : -ENOENT;
    if (length < strlen(region) || strncmp(name, region, strlen(region)) != 0)
        return -ENOENT;
    int handle = region_labelled(name + strlen(region), length - strlen(region));
    event.region = handle;
    return handle < 0 ? handle : encode(event);
}

void timing_event_explain(const char *name)
{
    if (strncmp(name, "region:", strlen("region:")) == 0)
        tare_log("timing:::%.200s is no event: write region:NAME: and then calls, total_ns, "
                 "self_ns, min_ns or max_ns",
                 name);
    else if (strncmp(name, "clock:", strlen("clock:")) == 0)
        tare_log("timing:::%.200s is no event: the clocks are wall_ns, thread_cpu_ns and "
                 "process_cpu_ns",
                 name);
}

int timing_event_describe(int code, struct tare_event_info *info)
{
    struct timing_event event;
    char label[LABEL_MAX + 1];

    if (!timing_event_decode(code, &event))
        return -ENOENT;
    const char *field = fields[event.field].name, *meaning = fields[event.field].description;
    const char *status = event.status ? STATUS : "";
    *info = (struct tare_event_info){.size = info->size,
                                     .gauge = event.status || field_is_gauge(event.field)};
    snprintf(info->unit, sizeof info->unit, "%s",
             event.status ? "flags" : fields[event.field].unit);
    if (event.region) {
        label_of(registry_get(event.region), label);
        snprintf(info->name, sizeof info->name, "region:%s:%.8s%s", label, field, status);
        snprintf(info->description, sizeof info->description,
                 "%s of region %s, on the thread that started the set%s", meaning, label,
                 strcmp(label, PATTERN) ? ""
                                        : ". Put the name given to TARE_BEGIN in place of " PATTERN
                                          "; the region need not have run yet");
    } else {
        snprintf(info->name, sizeof info->name, "clock:%s%s", field, status);
        snprintf(info->description, sizeof info->description, "%s", meaning);
    }
    if (event.status)
        strcpy(info->description, "Flags of this event in this set: 2 was reset, 4 read failed");
    return 0;
}

tare_region_t timing_event_resolve(tare_region_t region, uint32_t *searched)
{
    const struct region *wanted = registry_get(region);
    char label[LABEL_MAX + 1], other[LABEL_MAX + 1];

    if (wanted->claimed || *searched == registry_claims())
        return region;
    *searched = registry_claims();
    label_of(wanted, label);
    for (tare_region_t handle = 1; strchr(label, '~') && handle <= registry_count(); handle++) {
        label_of(registry_get(handle), other);
        if (registry_get(handle)->claimed && strcmp(label, other) == 0)
            return handle;
    }
    return region;
}

static void (*watcher)(int code);

static void announce(tare_region_t region)
{
    for (enum field field = 0; field < FIELD_WALL; field++)
        watcher(encode((struct timing_event){.region = region, .field = field}));
}

void tare_timing_watch(void (*added)(int code))
{
    watcher = added;
    registry_watcher = announce;
}
