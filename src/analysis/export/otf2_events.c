/* From items to OTF2's events, and from those to the library. */
#include "analysis/efficiency/uses.h"
#include "analysis/export/otf2.h"

static uint64_t add(struct archive *archive, const struct item *item, int kind, uint32_t reference)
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

static void enter(const struct export *export, struct archive *archive, const struct item *item)
{
    struct location *location = &archive->locations.items[item->thread];
    enum team_role role = archive->roles[item->name];
    struct otf2_level *level = PUSH(&location->levels);

    *level = (struct otf2_level){.name = item->name};
    if (role == ROLE_TASK) {
        level->kept = add(archive, item, EVENT_NONE, 0);
    } else if (location->levels.count > 1) {
        level->in_team = level[-1].in_team;
        level->task = level[-1].task;
    }
    otf2_put_levels(archive, item);
    if (role != ROLE_TASK)
        level->region = reference(&archive->regions, item->name, otf2_use_of(export, level));
    level->entered = add(archive, item, EVENT_ENTER, level->region);
    if (role == ROLE_FORK)
        level->kept = add(archive, item, EVENT_NONE, 0);
}

/* An implicit task's region depends on its team, which is not known at its begin. */
static void name_task(struct archive *archive, uint32_t thread, struct otf2_level *level)
{
    struct otf2_event *entry = store_write(archive->events, thread, level->entered);

    entry->reference = level->region =
        reference(&archive->regions, level->name, level->is_member ? REGION_TEAM : REGION_PLAIN);
}

static void leave(struct archive *archive, const struct item *item)
{
    struct location *location = &archive->locations.items[item->thread];
    struct otf2_level *level = &location->levels.items[--location->levels.count];

    if (archive->roles[level->name] == ROLE_TASK)
        name_task(archive, item->thread, level);
    if (level->has_forked)
        add(archive, item, EVENT_JOIN, 0);
    otf2_put_levels(archive, item);
    add(archive, item, EVENT_LEAVE, level->region);
    if (level->is_member)
        add(archive, item, EVENT_TEAM_END, otf2_leave_team(archive, item->thread, level));
}

void otf2_put(struct export *export, const struct item *item)
{
    struct archive *archive = export->state;

    if (item->type == ITEM_SPAN_BEGIN || item->type == ITEM_SPAN_END)
        return otf2_put_span(export, archive, item);
    if (item->type == ITEM_VALUE || item->type == ITEM_SAMPLE)
        return otf2_put_point(export, archive, item);
    otf2_follow_program(export, archive, item->thread, item->time);
    if (item->type >= ITEM_SEND)
        return otf2_put_mpi(export, archive, item);
    if (!export->verbose && is_left_out(export->trace, item->name))
        return;
    if (item->type != ITEM_END)
        enter(export, archive, item);
    if (item->type != ITEM_BEGIN)
        leave(archive, item);
}

void otf2_put_detail(struct export *export, const struct trace_event *event)
{
    struct archive *archive = export->state;
    const struct location *location = &archive->locations.items[event->thread];
    struct openmp_member member;

    if (!location->levels.count)
        return;
    if (event->type == TRACE_CALLER) {
        const struct otf2_level *call = &location->levels.items[location->levels.count - 1];
        struct otf2_event *entry = store_write(archive->events, event->thread, call->entered);
        if (export->trace->names.items[event->name].callee == call->name)
            entry->site = archive->sites[event->name];
    } else if (PAYLOAD(event, &member)) {
        otf2_add_member(archive, event->thread, member);
    }
}

void otf2_write_event(OTF2_EvtWriter *writer, OTF2_AttributeList *attributes,
                      const struct otf2_event *event)
{
#define WRITE(record, ...)                                                                         \
    return (void)OTF2_EvtWriter_##record(writer, attributes, event->time, ##__VA_ARGS__)
#define MESSAGE event->peer, event->reference, event->tag, event->bytes
#define COLLECTIVE event->tag, event->reference, event->peer, event->bytes, event->received
    switch (event->kind) {
    case EVENT_NONE:
        return;
    case EVENT_ENTER:
        if (event->site)
            OTF2_AttributeList_AddSourceCodeLocationRef(attributes, SITE_ATTRIBUTE,
                                                        event->site - 1);
        WRITE(Enter, event->reference);
    case EVENT_LEAVE:
        WRITE(Leave, event->reference);
    case EVENT_VALUE:
        WRITE(Metric, event->reference, 1, &(OTF2_Type){OTF2_TYPE_DOUBLE}, &event->value);
    case EVENT_SAMPLE:
        WRITE(Metric, event->reference, 1, &(OTF2_Type){OTF2_TYPE_INT64}, &event->value);
    case EVENT_SEND:
        WRITE(MpiSend, MESSAGE);
    case EVENT_ISEND:
        WRITE(MpiIsend, MESSAGE, event->request);
    case EVENT_ISEND_COMPLETE:
        WRITE(MpiIsendComplete, event->request);
    case EVENT_IRECV_REQUEST:
        WRITE(MpiIrecvRequest, event->request);
    case EVENT_RECV:
        WRITE(MpiRecv, MESSAGE);
    case EVENT_IRECV:
        WRITE(MpiIrecv, MESSAGE, event->request);
    case EVENT_COLLECTIVE_BEGIN:
        WRITE(MpiCollectiveBegin);
    case EVENT_COLLECTIVE_END:
        WRITE(MpiCollectiveEnd, COLLECTIVE);
    case EVENT_COLLECTIVE_REQUEST:
        WRITE(NonBlockingCollectiveRequest, event->request);
    case EVENT_COLLECTIVE_COMPLETE:
        WRITE(NonBlockingCollectiveComplete, COLLECTIVE, event->request);
    case EVENT_FORK:
        WRITE(ThreadFork, OTF2_PARADIGM_OPENMP, event->reference);
    case EVENT_JOIN:
        WRITE(ThreadJoin, OTF2_PARADIGM_OPENMP);
    case EVENT_TEAM_BEGIN:
        WRITE(ThreadTeamBegin, event->reference);
    case EVENT_TEAM_END:
        WRITE(ThreadTeamEnd, event->reference);
    }
}
