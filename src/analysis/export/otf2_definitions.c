#include "analysis/export/otf2.h"

static OTF2_StringRef define_string(struct archive *archive, const char *text)
{
    OWNED *printable = otf2_format.spell(text);

    OTF2_GlobalDefWriter_WriteString(archive->definitions, archive->strings, printable);
    return archive->strings++;
}

enum {
    EMPTY /* the first string */
};

static void define_regions(const struct export *export, struct archive *archive)
{
    static const OTF2_Paradigm paradigms[KIND_COUNT] = {
        OTF2_PARADIGM_USER,   OTF2_PARADIGM_COMPILER, OTF2_PARADIGM_OPENMP,
        OTF2_PARADIGM_OPENMP, OTF2_PARADIGM_OPENMP,   OTF2_PARADIGM_OPENMP,
        OTF2_PARADIGM_MPI,    OTF2_PARADIGM_USER,     OTF2_PARADIGM_PTHREAD};

    for (size_t i = 0; i < export->name_count; i++) {
        OTF2_StringRef name = define_string(archive, export->names[i]);
        OTF2_GlobalDefWriter_WriteRegion(
            archive->definitions, i, name, name, EMPTY, OTF2_REGION_ROLE_FUNCTION,
            i < export->trace->names.count ? paradigms[export->trace->names.items[i].kind]
                                           : OTF2_PARADIGM_MEASUREMENT_SYSTEM,
            OTF2_REGION_FLAG_NONE, OTF2_UNDEFINED_STRING, 0, 0);
    }
}

static void define_locations(const struct trace *trace, struct archive *archive)
{
    OTF2_GlobalDefWriter *writer = archive->definitions;
    OTF2_StringRef node_class = define_string(archive, "node"),
                   spans = define_string(archive, "spans");
    struct tare_map nodes = {0};

    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, define_string(archive, "machine"), EMPTY,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    EACH (process, &trace->processes) {
        size_t known = nodes.count;
        uint32_t node = reference(&nodes, tare_hash_text(process->header.host), 0) + 1;
        if (node > known)
            OTF2_GlobalDefWriter_WriteSystemTreeNode(
                writer, node, define_string(archive, process->header.host), node_class, 0);
        OTF2_GlobalDefWriter_WriteLocationGroup(
            writer, process - trace->processes.items, define_string(archive, process->label),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, node, OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (size_t i = 0; i < archive->locations.count; i++) {
        const struct location *location = &archive->locations.items[i];
        OTF2_GlobalDefWriter_WriteLocation(
            writer, i,
            i < trace->threads.count ? define_string(archive, trace->threads.items[i].label)
                                     : spans,
            is_sampler(&trace->processes.items[location->process]) ? OTF2_LOCATION_TYPE_METRIC
                                                                   : OTF2_LOCATION_TYPE_CPU_THREAD,
            location->events, location->process);
    }
    tare_map_free(&nodes);
}

/* A map's entries in the order of their references. From malloc. */
static struct tare_map_entry *by_reference(const struct tare_map *map)
{
    struct tare_map_entry *entries = NEW(struct tare_map_entry, map->count);

    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].used)
            entries[map->entries[i].value - 1] = map->entries[i];
    return entries;
}

static void define_metric(struct archive *archive, OTF2_MetricMemberRef number, uint64_t kind,
                          struct trace_name name, const char *description)
{
    bool is_counter = kind != METRIC_VALUE;
    OTF2_StringRef text = define_string(archive, name.text),
                   unit = define_string(archive, name.unit),
                   about = description ? define_string(archive, description) : EMPTY;

    OTF2_GlobalDefWriter_WriteMetricMember(
        archive->definitions, number, text, about,
        is_counter ? OTF2_METRIC_TYPE_PAPI : OTF2_METRIC_TYPE_USER,
        is_counter && !(name.flags & NAME_GAUGE) ? OTF2_METRIC_ACCUMULATED_START
                                                 : OTF2_METRIC_ABSOLUTE_POINT,
        is_counter ? OTF2_TYPE_INT64 : OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, unit);
    OTF2_GlobalDefWriter_WriteMetricClass(archive->definitions, number, 1, &number,
                                          kind == METRIC_READ ? OTF2_METRIC_SYNCHRONOUS
                                                              : OTF2_METRIC_ASYNCHRONOUS,
                                          OTF2_RECORDER_KIND_CPU);
}

static void define_metrics(const struct export *export, struct archive *archive)
{
    struct tare_map_entry *metrics = by_reference(&archive->metrics);

    for (OTF2_MetricMemberRef i = 0; i < archive->metrics.count; i++) {
        if (metrics[i].b != METRIC_READ) {
            define_metric(archive, i, metrics[i].b, export->trace->names.items[metrics[i].a], NULL);
            continue;
        }
        const struct trace_counter *counter = &export->table.counters.items[metrics[i].a];
        OWNED *about = text_of("Of the %s", scope_name(counter->scope));
        define_metric(archive, i, METRIC_READ,
                      (struct trace_name){.text = counter->name, .unit = counter->unit}, about);
    }
    free(metrics);
}

static int by_communicator_and_rank(const void *left, const void *right)
{
    const struct tare_map_entry *a = left, *b = right;

    return a->a != b->a ? COMPARE(a->a, b->a) : COMPARE(a->value, b->value);
}

void otf2_number_members(const struct export *export, struct archive *archive)
{
    const struct tare_map *ranks = &export->arrows.ranks;
    ARRAY(struct tare_map_entry) members = {0};
    uint64_t place = 0;

    for (size_t i = 0; i < ranks->capacity; i++)
        if (ranks->entries[i].used)
            *PUSH(&members) = ranks->entries[i];
    SORT(&members, by_communicator_and_rank);
    EACH (member, &members) {
        place = member > members.items && member[-1].a == member->a ? place + 1 : 0;
        *map_at(&archive->ranks, member->a, member->b) = place;
    }
    free(members.items);
}

/* Group 0 has a location for each rank that is in the trace, and each communicator's group has
 * places in that one. */
static void define_communicators(const struct export *export, struct archive *archive)
{
    const struct tare_map *ranks = &archive->ranks;
    ARRAY(uint64_t)
    locations = {0}, *groups = NEW(__typeof__(locations), archive->communicators.count);
    struct tare_map places = {0};

    EACH (process, &export->trace->processes) {
        if (process->header.rank < 0 || !process->thread_count)
            continue;
        *map_at(&places, process - export->trace->processes.items, 0) = locations.count;
        *PUSH(&locations) = process->first_thread;
    }
    for (size_t i = 0; i < ranks->capacity; i++) {
        const struct tare_map_entry *entry = &ranks->entries[i];
        const uint64_t *number =
            entry->used ? tare_map_find(&archive->communicators, entry->a, 0) : NULL;
        if (number)
            *AT(&groups[*number - 1], entry->value) = *map_at(&places, entry->b, 0);
    }
    if (archive->communicators.count)
        OTF2_GlobalDefWriter_WriteGroup(archive->definitions, 0, EMPTY,
                                        OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                        OTF2_GROUP_FLAG_NONE, locations.count, locations.items);
    for (size_t i = 0; i < archive->communicators.count; i++) {
        OWNED *name = text_of("communicator %zu", i);
        OTF2_GlobalDefWriter_WriteGroup(archive->definitions, i + 1, EMPTY,
                                        OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
                                        OTF2_GROUP_FLAG_NONE, groups[i].count, groups[i].items);
        OTF2_GlobalDefWriter_WriteComm(archive->definitions, i, define_string(archive, name), i + 1,
                                       OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
        free(groups[i].items);
    }
    free(groups);
    free(locations.items);
    tare_map_free(&places);
}

void otf2_define(const struct export *export, struct archive *archive)
{
    archive->definitions = OTF2_Archive_GetGlobalDefWriter(archive->archive);
    OTF2_GlobalDefWriter_WriteClockProperties(archive->definitions, 1000000000, 0, export->end + 1,
                                              OTF2_UNDEFINED_TIMESTAMP);
    define_string(archive, "");
    define_regions(export, archive);
    define_locations(export->trace, archive);
    define_metrics(export, archive);
    define_communicators(export, archive);
}
