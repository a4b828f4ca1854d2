/* An OTF2 archive that is being written. */
#pragma once

#include <otf2/otf2.h>

#include "analysis/export/export.h"

struct location {
    OTF2_EvtWriter *writer;
    uint32_t process;
    uint64_t events;
    uint32_t next_free; /* index + 1 */
};

struct archive {
    OTF2_Archive *archive;
    ARRAY(struct location) locations;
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

/* Before the events. A group has only the members that are in the trace, in their order. */
void otf2_number_members(const struct export *export, struct archive *archive);

/* After the events: defines all that they refer to. */
void otf2_define(const struct export *export, struct archive *archive);
