/* An OTF2 archive that is being written. */
#pragma once

#include <otf2/otf2.h>

#include "analysis/export/export.h"

/* An event, until its location is written. */
struct otf2_event {
    enum {
        EVENT_ENTER,
        EVENT_LEAVE,
        EVENT_VALUE,
        EVENT_SAMPLE,
        EVENT_SEND,
        EVENT_ISEND,
        EVENT_ISEND_COMPLETE,
        EVENT_IRECV_REQUEST,
        EVENT_RECV,
        EVENT_IRECV,
        EVENT_COLLECTIVE_BEGIN,
        EVENT_COLLECTIVE_END
    } kind;
    uint32_t reference; /* of a region, a metric or a communicator */
    uint64_t time;
    uint32_t peer, tag; /* or root and operation */
    union {
        uint64_t bytes;
        OTF2_MetricValue value;
    };
    uint64_t request; /* or the bytes that a collective has received */
};

enum {
    SPAN_LOCATIONS_MAX = 1000
};

/* The second key of a metric. The first is a name, or for METRIC_READ an index of a counter. */
enum {
    METRIC_VALUE,
    METRIC_SAMPLED,
    METRIC_READ
};

struct location {
    uint32_t process;
    uint64_t events;
    uint32_t next_free;                 /* index + 1 */
    struct trace_collective collective; /* the latest blocking one */
};

struct archive {
    OTF2_Archive *archive;
    ARRAY(struct location) locations;
    struct store *events;                   /* by location */
    uint32_t *free_locations;               /* by process, as index + 1 */
    struct tare_map spans;                  /* serial -> location */
    struct tare_map metrics, communicators; /* -> reference + 1 */
    struct tare_map ranks;                  /* communicator, process -> its place in the group */
    uint64_t spans_left_out;
    OTF2_GlobalDefWriter *definitions;
    OTF2_StringRef strings;
    bool failed;
};

/* Numbers keys in the order of their first use. */
static inline uint32_t reference(struct tare_map *map, uint64_t a, uint64_t b)
{
    uint64_t *number = map_at(map, a, b);

    *number = *number ? *number : map->count;
    return *number - 1;
}

/* otf2_events.c */
void otf2_put(struct export *export, const struct item *item);
void otf2_write_event(OTF2_EvtWriter *writer, const struct otf2_event *event);

/* Before the events. A group has only the members that are in the trace, in their order. */
void otf2_number_members(const struct export *export, struct archive *archive);

/* After the events: defines all that they refer to. */
void otf2_define(const struct export *export, struct archive *archive);
