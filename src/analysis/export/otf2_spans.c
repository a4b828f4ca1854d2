/* OTF2 has no spans. Each lies on a further location of its process, one that is free at the time.
 * Scalasca would take that for a thread that is missing from OpenMP's teams, so beside those it is
 * a marker instead, as it is where there are too many. */
#include <inttypes.h>

#include "analysis/export/otf2.h"
#include "base/log.h"

enum {
    SPAN_LOCATIONS_MAX = 1000
};

static void put_marker(const struct export *export, struct otf2_archive *archive,
                       const struct item *item)
{
    size_t known = archive->marker_kinds.count;
    uint32_t kind = reference_for(&archive->marker_kinds, item->name, 0);
    OWNED *text =
        text_of("id %llu%s", (unsigned long long)item->id, item->unfinished ? ", unfinished" : "");

    if (!archive->failed && !archive->markers)
        archive->markers = OTF2_Archive_GetMarkerWriter(archive->archive);
    if (archive->failed)
        return;
    if (kind == known)
        OTF2_MarkerWriter_WriteDefMarker(archive->markers, kind, "spans", export->names[item->name],
                                         OTF2_SEVERITY_NONE);
    OTF2_MarkerWriter_WriteMarker(archive->markers, item->begin, item->time - item->begin, kind,
                                  OTF2_MARKER_SCOPE_LOCATION, item->thread, text);
    archive->locations.items[item->thread].has_markers = true;
}

static void add_span_event(struct otf2_archive *archive, uint32_t location, const struct item *item)
{
    otf2_add(archive, location, item->time,
             (struct otf2_event){.kind = item->type == ITEM_SPAN_END ? EVENT_LEAVE : EVENT_ENTER,
                                 .reference =
                                     reference_for(&archive->regions, item->name, REGION_PLAIN)});
}

static void begin_span(const struct export *export, struct otf2_archive *archive, uint32_t process,
                       const struct item *item)
{
    uint32_t *free_location = &archive->processes[process].free_location;

    if (!*free_location) {
        if (archive->locations.count - export->trace->threads.count == SPAN_LOCATIONS_MAX)
            return;
        PUSH(&archive->locations)->process = process;
        *free_location = archive->locations.count;
    }
    uint32_t location = *free_location - 1;
    *map_at(&archive->spans, item->serial, 0) = location;
    *free_location = archive->locations.items[location].next_free;
    add_span_event(archive, location, item);
}

void otf2_put_span(const struct export *export, struct otf2_archive *archive,
                   const struct item *item)
{
    uint32_t process = export->trace->threads.items[item->thread].process;
    bool has_only_threads = archive->processes[process].has_only_threads;
    const uint64_t *location = tare_map_find(&archive->spans, item->serial, 0);

    if (location) {
        add_span_event(archive, *location, item);
        archive->locations.items[*location].next_free = archive->processes[process].free_location;
        archive->processes[process].free_location = *location + 1;
        tare_map_remove(&archive->spans, item->serial, 0);
    } else if (item->type == ITEM_SPAN_END) {
        put_marker(export, archive, item);
        if (has_only_threads)
            archive->spans_in_teams++;
        else
            archive->spans_past_limit++;
    } else if (!has_only_threads) {
        begin_span(export, archive, process, item);
    }
}

void otf2_log_markers(const struct otf2_archive *archive)
{
    if (archive->spans_in_teams)
        tare_log("spans beside OpenMP are markers, which otf2-marker lists: %" PRIu64
                 "; --verbose gives them locations, which Scalasca refuses",
                 archive->spans_in_teams);
    if (archive->spans_past_limit)
        tare_log("spans past %d at a time are markers, which otf2-marker lists: %" PRIu64,
                 SPAN_LOCATIONS_MAX, archive->spans_past_limit);
}
