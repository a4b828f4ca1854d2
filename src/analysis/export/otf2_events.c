/* From items to OTF2's events, and from those to the library. */
#include "analysis/efficiency/uses.h"
#include "analysis/export/otf2.h"

/* Returns the event's number. */
static uint64_t add(struct otf2_archive *archive, const struct item *item,
                    enum otf2_event_kind kind, uint32_t reference)
{
    return otf2_add(archive, item->thread, item->time,
                    (struct otf2_event){.kind = kind, .reference = reference});
}

/* In OTF2 a worker is idle wherever it is in no team, and Scalasca refuses regions around teams. */
static bool is_left_out(const struct trace *trace, uint32_t number)
{
    return number < trace->names.count && trace->names.items[number].kind == KIND_OMP &&
           use_of(&trace->names.items[number]) == USE_WORKER;
}

static void enter(const struct export *export, struct otf2_archive *archive,
                  const struct item *item)
{
    struct otf2_location *location = &archive->locations.items[item->thread];
    enum team_role role = archive->roles[item->name];
    struct open_otf2_region *region = PUSH(&location->open_regions);

    *region = (struct open_otf2_region){.name = item->name};
    if (role == ROLE_TASK) {
        region->reserved = add(archive, item, EVENT_NONE, 0);
    } else if (location->open_regions.count > 1) {
        region->in_team = region[-1].in_team;
        region->task = region[-1].task;
    }
    otf2_put_counters(archive, item);
    if (role != ROLE_TASK)
        region->reference =
            reference_for(&archive->regions, item->name, otf2_use_of(export, region));
    region->entered = add(archive, item, EVENT_ENTER, region->reference);
    if (role == ROLE_FORK)
        region->reserved = add(archive, item, EVENT_NONE, 0);
}

/* An implicit task's region depends on its team, which is not known at its begin. */
static void name_task(struct otf2_archive *archive, uint32_t thread,
                      struct open_otf2_region *region)
{
    struct otf2_event *entry = otf2_stored(archive, thread, region->entered);

    region->reference = reference_for(&archive->regions, region->name,
                                      region->is_member ? REGION_TEAM : REGION_PLAIN);
    entry->reference = region->reference;
}

static void leave(struct otf2_archive *archive, const struct item *item)
{
    struct otf2_location *location = &archive->locations.items[item->thread];

    assert(location->open_regions.count > 0); /* regions nest */
    struct open_otf2_region *region = &location->open_regions.items[--location->open_regions.count];

    if (archive->roles[region->name] == ROLE_TASK)
        name_task(archive, item->thread, region);
    if (region->has_forked)
        add(archive, item, EVENT_JOIN, 0);
    otf2_put_counters(archive, item);
    add(archive, item, EVENT_LEAVE, region->reference);
    if (region->is_member)
        add(archive, item, EVENT_TEAM_END, otf2_leave_team(archive, item->thread, region));
}

/* For a begin, an end, or a mark, which is a region of no length. */
static void put_region(const struct export *export, struct otf2_archive *archive,
                       const struct item *item)
{
    if (!export->verbose && is_left_out(export->trace, item->name))
        return;
    if (item->type != ITEM_END)
        enter(export, archive, item);
    if (item->type != ITEM_BEGIN)
        leave(archive, item);
}

void otf2_put(struct export *export, const struct item *item)
{
    struct otf2_archive *archive = export->state;

    if (is_of_span(item)) {
        otf2_put_span(export, archive, item);
    } else if (item->type == ITEM_VALUE || item->type == ITEM_SAMPLE) {
        otf2_put_point(export, archive, item);
    } else {
        otf2_follow_program(export, archive, item->thread, item->time);
        if (is_of_mpi(item))
            otf2_put_mpi(export, archive, item);
        else
            put_region(export, archive, item);
    }
}

void otf2_put_detail(struct export *export, const struct trace_event *event)
{
    struct otf2_archive *archive = export->state;
    const struct otf2_location *location = &archive->locations.items[event->thread];
    struct openmp_member member;

    if (!location->open_regions.count)
        return;
    if (event->type == TRACE_CALLER) {
        const struct open_otf2_region *call =
            &location->open_regions.items[location->open_regions.count - 1];
        struct otf2_event *entry = otf2_stored(archive, event->thread, call->entered);
        if (export->trace->names.items[event->name].callee == call->name)
            entry->site = archive->sites[event->name];
    } else if (PAYLOAD(event, &member)) {
        otf2_add_member(archive, event->thread, member);
    }
}

void otf2_write_event(OTF2_EvtWriter *writer, OTF2_AttributeList *attributes,
                      const struct otf2_event *event)
{
#define WRITE(record, ...) OTF2_EvtWriter_##record(writer, attributes, event->time, ##__VA_ARGS__)
#define MESSAGE event->peer, event->reference, event->tag, event->bytes
#define COLLECTIVE event->operation, event->reference, event->root, event->bytes, event->received
    switch (event->kind) {
    case EVENT_NONE:
        break;
    case EVENT_ENTER:
        if (event->site)
            OTF2_AttributeList_AddSourceCodeLocationRef(attributes, SITE_ATTRIBUTE,
                                                        event->site - 1);
        WRITE(Enter, event->reference);
        break;
    case EVENT_LEAVE:
        WRITE(Leave, event->reference);
        break;
    case EVENT_VALUE:
        WRITE(Metric, event->reference, 1, &(OTF2_Type){OTF2_TYPE_DOUBLE}, &event->value);
        break;
    case EVENT_SAMPLE:
        WRITE(Metric, event->reference, 1, &(OTF2_Type){OTF2_TYPE_INT64}, &event->value);
        break;
    case EVENT_SEND:
        WRITE(MpiSend, MESSAGE);
        break;
    case EVENT_ISEND:
        WRITE(MpiIsend, MESSAGE, event->request);
        break;
    case EVENT_ISEND_COMPLETE:
        WRITE(MpiIsendComplete, event->request);
        break;
    case EVENT_IRECV_REQUEST:
        WRITE(MpiIrecvRequest, event->request);
        break;
    case EVENT_RECV:
        WRITE(MpiRecv, MESSAGE);
        break;
    case EVENT_IRECV:
        WRITE(MpiIrecv, MESSAGE, event->request);
        break;
    case EVENT_COLLECTIVE_BEGIN:
        WRITE(MpiCollectiveBegin);
        break;
    case EVENT_COLLECTIVE_END:
        WRITE(MpiCollectiveEnd, COLLECTIVE);
        break;
    case EVENT_COLLECTIVE_REQUEST:
        WRITE(NonBlockingCollectiveRequest, event->request);
        break;
    case EVENT_COLLECTIVE_COMPLETE:
        WRITE(NonBlockingCollectiveComplete, COLLECTIVE, event->request);
        break;
    case EVENT_FORK:
        WRITE(ThreadFork, OTF2_PARADIGM_OPENMP, event->team_size);
        break;
    case EVENT_JOIN:
        WRITE(ThreadJoin, OTF2_PARADIGM_OPENMP);
        break;
    case EVENT_TEAM_BEGIN:
        WRITE(ThreadTeamBegin, event->reference);
        break;
    case EVENT_TEAM_END:
        WRITE(ThreadTeamEnd, event->reference);
        break;
    }
}
