/* An OTF2 archive that is being written. */
#pragma once

#include <otf2/otf2.h>

#include "analysis/edges/teams.h"
#include "analysis/export/export.h"

/* An event, until its location is written. */
struct otf2_event {
    enum {
        EVENT_NONE, /* a place that was kept for a team's event, and not needed */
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
        EVENT_COLLECTIVE_END,
        EVENT_COLLECTIVE_REQUEST,
        EVENT_COLLECTIVE_COMPLETE,
        EVENT_FORK,
        EVENT_JOIN,
        EVENT_TEAM_BEGIN,
        EVENT_TEAM_END
    } kind;
    uint32_t reference; /* of a region, a metric or a communicator; or the size of a fork */
    uint64_t time;
    union {
        uint32_t peer; /* or the root */
        uint32_t site; /* of a call that is entered: its reference + 1, or 0 */
    };
    uint32_t tag; /* or the operation */
    union {
        uint64_t bytes;
        OTF2_MetricValue value;
    };
    uint64_t received; /* by a collective */
    uint64_t request;
};

enum {
    SPAN_LOCATIONS_MAX = 1000,
    EMPTY = 0,         /* the first string */
    SITE_ATTRIBUTE = 0 /* the only one */
};

/* The second key of a region. The first is a name, or for REGION_PROGRAM a number of `programs`. */
enum region_use {
    REGION_PLAIN,
    REGION_TEAM,    /* an implicit task in a team of several */
    REGION_BARRIER, /* of such a team */
    REGION_JOIN,    /* the barrier of its parallel region itself */
    REGION_PROGRAM
};

/* The second key of a metric. The first is a name, for METRIC_READ an index of a counter, and for
 * the last two a name with the sampler's process in the high half. */
enum {
    METRIC_VALUE,
    METRIC_READ,
    METRIC_CLASS, /* of the next */
    METRIC_SAMPLED
};

/* The second key of a communicator. The first is its id, or its last link in `team_links`. */
enum {
    COMMUNICATOR_OF_MPI,
    COMMUNICATOR_OF_TEAM
};

/* An open region. */
struct otf2_level {
    uint32_t name, region;
    uint64_t entered, kept; /* the numbers of its event, and of the place for a team's */
    uint32_t task;          /* the name of the implicit task around it, if that is in a team */
    bool in_team, is_member, has_forked;
    uint64_t team;         /* of a member */
    uint32_t communicator; /* of that team, plus 1, once all have come */
};

/* The threads come first, with their own numbers. */
struct location {
    uint32_t process;
    uint64_t events, written;
    bool has_markers, is_defined;
    uint32_t next_free; /* index + 1 */
    ARRAY(struct otf2_level) levels;
    struct trace_collective collective; /* the latest blocking one */

    /* The region of the whole program, on the first thread of a parallel process. */
    enum {
        PROGRAM_NONE,
        PROGRAM_AHEAD,
        PROGRAM_OPEN
    } program;
    int64_t program_edge; /* its next: the begin or the end */
};

struct otf2_process {
    bool is_parallel;       /* it is a rank or uses OpenMP */
    bool has_only_threads;  /* so its spans are markers */
    uint32_t free_location; /* for spans, as index + 1 */
    uint32_t recorder;      /* of a sampler: the location that has its samples */
    bool records_command;   /* whether that is of the process that it has started */
    uint32_t node, group;   /* references, once they are defined */
};

struct archive {
    OTF2_Archive *archive;
    ARRAY(struct location) locations;
    struct otf2_process *processes;
    struct store *events;  /* by location */
    enum team_role *roles; /* by name */
    uint32_t *sites;       /* by name: a reference + 1, or 0 */
    struct tare_names programs;
    struct tare_map regions, metrics, communicators, marker_kinds; /* -> reference + 1 */
    struct tare_map spans;                                         /* serial -> location */
    struct tare_map ranks;       /* communicator, process -> its place in the group */
    struct tare_map collectives; /* request -> the struct trace_collective of an immediate one */
    struct tare_map gathering;   /* process, team -> its members so far */
    struct tare_map team_links;  /* the link before, a location -> a link, from 1 */
    OTF2_MarkerWriter *markers;
    uint64_t spans_in_teams, spans_in_crowds; /* that are markers, by the reason */
    OTF2_GlobalDefWriter *definitions;
    uint32_t strings, groups; /* that are defined */
    bool failed;
};

/* Numbers keys in the order of their first use. */
static inline uint32_t reference(struct tare_map *map, uint64_t a, uint64_t b)
{
    uint64_t *number = map_at(map, a, b);

    *number = *number ? *number : map->count;
    return *number - 1;
}

/* A map's entries in the order of their references. From malloc. */
static inline struct tare_map_entry *by_reference(const struct tare_map *map)
{
    struct tare_map_entry *entries = NEW(struct tare_map_entry, map->count);

    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].used)
            entries[map->entries[i].value - 1] = map->entries[i];
    return entries;
}

/* Returns the event's number in its location. */
static inline uint64_t otf2_add(struct archive *archive, uint32_t location, int64_t time,
                                struct otf2_event event)
{
    uint64_t number = archive->locations.items[location].events++;

    event.time = time;
    *(struct otf2_event *)store_write(archive->events, location, number) = event;
    return number;
}

/* otf2.c */
OTF2_StringRef otf2_define_string(struct archive *archive, const char *text);

/* otf2_events.c */
void otf2_put(struct export *export, const struct item *item);
void otf2_put_detail(struct export *export, const struct trace_event *event);
void otf2_write_event(OTF2_EvtWriter *writer, OTF2_AttributeList *attributes,
                      const struct otf2_event *event);

/* otf2_locations.c */
void otf2_plan_locations(const struct export *export, struct archive *archive);

/* Before a location gets an event of this time: begins or ends its program if that is due. */
void otf2_follow_program(const struct export *export, struct archive *archive, uint32_t location,
                         int64_t time);

/* After the events: ends the programs, and sets `is_defined`. */
void otf2_close_locations(const struct export *export, struct archive *archive);
void otf2_define_locations(const struct export *export, struct archive *archive);

/* otf2_metrics.c */
void otf2_put_levels(struct archive *archive, const struct item *item);
void otf2_put_point(const struct export *export, struct archive *archive, const struct item *item);
void otf2_define_metrics(const struct export *export, struct archive *archive);

/* otf2_mpi.c */
void otf2_put_mpi(const struct export *export, struct archive *archive, const struct item *item);

/* otf2_communicators.c. A group has only the members that are in the trace, in their order. */
void otf2_number_members(const struct export *export, struct archive *archive);
void otf2_define_communicators(const struct export *export, struct archive *archive);

/* otf2_regions.c */
void otf2_number_sites(const struct trace *trace, struct archive *archive);
void otf2_define_regions(const struct export *export, struct archive *archive);

/* otf2_spans.c */
void otf2_put_span(const struct export *export, struct archive *archive, const struct item *item);
void otf2_log_markers(const struct archive *archive);

/* otf2_teams.c */
enum region_use otf2_use_of(const struct export *export, const struct otf2_level *level);
void otf2_add_member(struct archive *archive, uint32_t thread, struct openmp_member member);

/* The team's communicator. The first member to leave completes it. */
uint32_t otf2_leave_team(struct archive *archive, uint32_t thread, const struct otf2_level *level);
void otf2_free_teams(struct archive *archive);
