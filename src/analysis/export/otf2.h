/* An OTF2 archive that is being written, for the otf2*.c files. In OTF2's terms, a location is a
 * thread, and a reference is the number by which events name a definition. Definitions are
 * written last, so each kind has a map that numbers its keys at their first use.
 *
 * Ownership: `start` in otf2.c allocates the archive, and `finish` frees it with all that the
 * other files have added.
 * Threads: one, since libotf2 has a single callback for errors. */
#pragma once

#include <assert.h>
#include <otf2/otf2.h>

#include "analysis/edges/teams.h"
#include "analysis/export/export.h"

enum otf2_event_kind {
    EVENT_NONE, /* a place that was reserved for a team's event, and not needed */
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
};

/* An event, until its location is written. */
struct otf2_event {
    enum otf2_event_kind kind;
    union {
        uint32_t reference; /* of a region, a metric or a communicator */
        uint32_t team_size; /* of a fork */
    };
    uint64_t time;
    union {
        uint32_t peer; /* of a message */
        uint32_t root; /* of a collective */
        uint32_t site; /* of a call that is entered: its reference + 1, or 0 */
    };
    union {
        uint32_t tag;       /* of a message */
        uint32_t operation; /* of a collective */
    };
    union {
        uint64_t bytes;
        OTF2_MetricValue value;
    };
    uint64_t received; /* by a collective */
    uint64_t request;
};

enum {
    EMPTY_STRING = 0,  /* the first string that is defined */
    SITE_ATTRIBUTE = 0 /* the only attribute */
};

/* The second key of a region. The first is a name, or for REGION_PROGRAM a number of `programs`. */
enum region_use {
    REGION_PLAIN,
    REGION_TEAM,    /* an implicit task in a team of several */
    REGION_BARRIER, /* of such a team */
    REGION_JOIN,    /* the barrier of its parallel region itself */
    REGION_PROGRAM
};

/* The second key of a metric, and what its first is. */
enum {
    METRIC_VALUE,  /* of the program; its name */
    METRIC_READ,   /* a counter that regions read; its index in the table */
    METRIC_CLASS,  /* a sampled counter; the sampler's process << 32 | the name */
    METRIC_SAMPLED /* the same; the instance of that class, which has the next reference */
};

/* The second key of a communicator. The first is its id, or its number in `member_lists`. */
enum {
    COMMUNICATOR_OF_MPI,
    COMMUNICATOR_OF_TEAM
};

struct open_otf2_region {
    uint32_t name, reference;

    /* The numbers of two events in its location: its enter, and the place that is reserved for its
     * fork or for its team's begin. */
    uint64_t entered, reserved;

    uint32_t task;  /* the name of the implicit task around it, if `in_team` */
    bool in_team;   /* it is, or lies within, an implicit task of a team of several */
    bool is_member; /* it is that task itself */
    bool has_forked;
    uint64_t team;         /* of a member */
    uint32_t communicator; /* of that team, plus 1, once all have come */
};

/* The first thread of a parallel process has a region for the whole program. */
enum program_region {
    PROGRAM_NONE, /* or it has ended */
    PROGRAM_AHEAD,
    PROGRAM_OPEN
};

/* The trace's threads come first, with their own numbers, and then the locations for spans. */
struct otf2_location {
    uint32_t process;
    uint64_t events, written; /* in the store, and in the archive */
    bool has_markers, is_defined;
    uint32_t next_free; /* for spans, as index + 1 */
    ARRAY(struct open_otf2_region) open_regions;
    struct trace_collective collective; /* the latest blocking one */
    enum program_region program;
    int64_t program_time; /* of that region's next event: its begin or its end */
};

struct otf2_process {
    bool is_parallel;       /* it is a rank or uses OpenMP */
    bool has_only_threads;  /* it may have no other locations, so its spans are markers */
    uint32_t free_location; /* for spans, as index + 1 */
    uint32_t recorder;      /* of a sampler: the location that has its samples */
    bool records_command;   /* whether that is of the process that it has started */
    uint32_t node, group;   /* references, once they are defined */
};

struct otf2_archive {
    OTF2_Archive *archive;
    ARRAY(struct otf2_location) locations;
    struct otf2_process *processes;
    struct store *events;  /* by location */
    enum team_role *roles; /* by name */
    uint32_t *sites;       /* by name: a reference + 1, or 0 */
    struct tare_names programs;
    struct tare_map regions, metrics, communicators, marker_kinds; /* -> reference + 1 */
    struct tare_map spans;                                         /* serial -> location */
    struct tare_map ranks;       /* communicator, process -> its place in the group */
    struct tare_map collectives; /* start_id -> the struct trace_collective of an immediate one */
    struct tare_map incomplete_teams; /* process, team -> its members so far */

    /* Numbers the lists of locations that teams have, from 1; the empty list is 0. The key is a
     * shorter list and the location that is put before it. */
    struct tare_map member_lists;

    OTF2_MarkerWriter *markers;
    uint64_t spans_in_teams, spans_past_limit; /* that are markers, by the reason */
    OTF2_GlobalDefWriter *definitions;
    uint32_t strings, groups; /* that are defined */
    bool failed;
};

/* Numbers keys in the order of their first use. */
static inline uint32_t reference_for(struct tare_map *map, uint64_t a, uint64_t b)
{
    uint64_t *number = map_at(map, a, b);

    if (!*number)
        *number = map->count;
    return *number - 1;
}

/* A map's entries in the order of their references. From malloc. */
static inline struct tare_map_entry *by_reference(const struct tare_map *map)
{
    struct tare_map_entry *entries = NEW(struct tare_map_entry, map->count);

    for (size_t i = 0; i < map->capacity; i++) {
        const struct tare_map_entry *entry = &map->entries[i];
        if (!entry->used)
            continue;
        assert(entry->value >= 1 && entry->value <= map->count);
        entries[entry->value - 1] = *entry;
    }
    return entries;
}

/* Returns the event's number in its location. */
static inline uint64_t otf2_add(struct otf2_archive *archive, uint32_t location, int64_t time,
                                struct otf2_event event)
{
    uint64_t number = archive->locations.items[location].events++;

    event.time = time;
    *(struct otf2_event *)store_write(archive->events, location, number) = event;
    return number;
}

/* To change it. The pointer lasts until the store is next used. */
static inline struct otf2_event *otf2_stored(struct otf2_archive *archive, uint32_t location,
                                             uint64_t number)
{
    assert(number < archive->locations.items[location].events);
    return store_write(archive->events, location, number);
}

/* otf2.c */
OTF2_StringRef otf2_define_string(struct otf2_archive *archive, const char *text);

/* otf2_events.c */
void otf2_put(struct export *export, const struct item *item);
void otf2_put_detail(struct export *export, const struct trace_event *event);
void otf2_write_event(OTF2_EvtWriter *writer, OTF2_AttributeList *attributes,
                      const struct otf2_event *event);

/* otf2_locations.c */
void otf2_plan_locations(const struct export *export, struct otf2_archive *archive);

/* Before a location gets an event of this time: begins or ends its program if that is due. */
void otf2_follow_program(const struct export *export, struct otf2_archive *archive,
                         uint32_t location, int64_t time);

/* After the events: ends the programs, and sets `is_defined`. */
void otf2_close_locations(const struct export *export, struct otf2_archive *archive);
void otf2_define_locations(const struct export *export, struct otf2_archive *archive);

/* otf2_metrics.c */
void otf2_put_counters(struct otf2_archive *archive, const struct item *item);
void otf2_put_point(const struct export *export, struct otf2_archive *archive,
                    const struct item *item);
void otf2_define_metrics(const struct export *export, struct otf2_archive *archive);

/* otf2_mpi.c */
void otf2_put_mpi(const struct export *export, struct otf2_archive *archive,
                  const struct item *item);

/* otf2_communicators.c. A group has only the members that are in the trace, in their order. */
void otf2_number_members(const struct export *export, struct otf2_archive *archive);
void otf2_define_communicators(const struct export *export, struct otf2_archive *archive);

/* otf2_regions.c */
void otf2_number_sites(const struct trace *trace, struct otf2_archive *archive);
void otf2_define_regions(const struct export *export, struct otf2_archive *archive);

/* otf2_spans.c */
void otf2_put_span(const struct export *export, struct otf2_archive *archive,
                   const struct item *item);
void otf2_log_markers(const struct otf2_archive *archive);

/* otf2_teams.c */
enum region_use otf2_use_of(const struct export *export, const struct open_otf2_region *region);
void otf2_add_member(struct otf2_archive *archive, uint32_t thread, struct openmp_member member);

/* The team's communicator. The first member to leave completes it. */
uint32_t otf2_leave_team(struct otf2_archive *archive, uint32_t thread,
                         const struct open_otf2_region *region);
void otf2_free_teams(struct otf2_archive *archive);
