/* OTF2's events. It has no spans, so each lies on a further location of its process, one that is
 * free at the time. */
#include "analysis/export/otf2.h"

static void add(struct archive *archive, uint32_t location, const struct item *item,
                struct otf2_event event)
{
    event.time = item->time;
    *(struct otf2_event *)store_write(archive->events, location,
                                      archive->locations.items[location].events++) = event;
}

static void put_span(const struct export *export, struct archive *archive, const struct item *item)
{
    uint32_t process = export->trace->threads.items[item->thread].process,
             *free_location = &archive->free_locations[process];
    const uint64_t *held = tare_map_find(&archive->spans, item->serial, 0);

    if (held) {
        add(archive, *held, item,
            (struct otf2_event){.kind = EVENT_LEAVE, .reference = item->name});
        archive->locations.items[*held].next_free = *free_location;
        *free_location = *held + 1;
        tare_map_remove(&archive->spans, item->serial, 0);
    } else if (item->type == ITEM_SPAN_BEGIN) {
        if (!*free_location &&
            archive->locations.count - export->trace->threads.count == SPAN_LOCATIONS_MAX) {
            archive->spans_left_out++;
            return;
        }
        if (!*free_location) {
            PUSH(&archive->locations)->process = process;
            *free_location = archive->locations.count;
        }
        uint32_t location = *map_at(&archive->spans, item->serial, 0) = *free_location - 1;
        *free_location = archive->locations.items[location].next_free;
        add(archive, location, item,
            (struct otf2_event){.kind = EVENT_ENTER, .reference = item->name});
    }
}

/* With its communicator, and its other end or its root. */
static struct otf2_event event_for(struct archive *archive, const struct arrow_end *arrow)
{
    const uint64_t *rank =
        arrow->other ? tare_map_find(&archive->ranks, arrow->communicator, arrow->other - 1) : NULL;

    return (struct otf2_event){.reference =
                                   reference(&archive->communicators, arrow->communicator, 0),
                               .peer = rank ? *rank : OTF2_UNDEFINED_UINT32};
}

static void put_message(struct archive *archive, const struct item *item)
{
    static const int kinds[][2] = {[ROLE_SENT] = {EVENT_ISEND, EVENT_SEND},
                                   [ROLE_SEND_DONE] = {EVENT_ISEND_COMPLETE, -1},
                                   [ROLE_POSTED] = {EVENT_IRECV_REQUEST, -1},
                                   [ROLE_RECEIVED] = {EVENT_IRECV, EVENT_RECV}};
    const struct arrow_end *arrow = &item->arrow;
    struct otf2_event event = event_for(archive, arrow);

    if (kinds[arrow->role][arrow->is_blocking] < 0)
        return;
    event.kind = kinds[arrow->role][arrow->is_blocking];
    event.tag = arrow->tag;
    event.bytes = arrow->bytes;
    event.request = 2 * arrow->message + (arrow->role >= ROLE_POSTED);
    add(archive, item->thread, item, event);
}

static void put_collective(struct archive *archive, const struct item *item)
{
    static const OTF2_CollectiveOp operations[] = {OTF2_COLLECTIVE_OP_BARRIER,
                                                   OTF2_COLLECTIVE_OP_BCAST,
                                                   OTF2_COLLECTIVE_OP_GATHER,
                                                   OTF2_COLLECTIVE_OP_GATHERV,
                                                   OTF2_COLLECTIVE_OP_SCATTER,
                                                   OTF2_COLLECTIVE_OP_SCATTERV,
                                                   OTF2_COLLECTIVE_OP_ALLGATHER,
                                                   OTF2_COLLECTIVE_OP_ALLGATHERV,
                                                   OTF2_COLLECTIVE_OP_ALLTOALL,
                                                   OTF2_COLLECTIVE_OP_ALLTOALLV,
                                                   OTF2_COLLECTIVE_OP_ALLTOALLW,
                                                   OTF2_COLLECTIVE_OP_ALLREDUCE,
                                                   OTF2_COLLECTIVE_OP_REDUCE,
                                                   OTF2_COLLECTIVE_OP_REDUCE_SCATTER,
                                                   OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK,
                                                   OTF2_COLLECTIVE_OP_SCAN,
                                                   OTF2_COLLECTIVE_OP_EXSCAN,
                                                   OTF2_COLLECTIVE_OP_CREATE_HANDLE,
                                                   OTF2_COLLECTIVE_OP_CREATE_HANDLE,
                                                   OTF2_COLLECTIVE_OP_DESTROY_HANDLE};
    struct trace_collective *call = &archive->locations.items[item->thread].collective;

    if (!item->arrow.is_blocking)
        return;
    if (item->arrow.role == ROLE_STARTED)
        *call = item->collective;
    if (call->operation >= COUNT_OF(operations))
        return;
    struct otf2_event event = event_for(archive, &item->arrow);
    event.kind = item->arrow.role == ROLE_STARTED ? EVENT_COLLECTIVE_BEGIN : EVENT_COLLECTIVE_END;
    event.tag = operations[call->operation];
    event.bytes = call->sent;
    event.request = call->received;
    add(archive, item->thread, item, event);
}

void otf2_put(struct export *export, const struct item *item)
{
    struct archive *archive = export->state;
    bool sample = item->type == ITEM_SAMPLE;

    EACH (value, &item->counters)
        if (value->has_level)
            add(archive, item->thread, item,
                (struct otf2_event){.kind = EVENT_SAMPLE,
                                    .reference =
                                        reference(&archive->metrics, value->counter, METRIC_READ),
                                    .value.signed_int = value->level});
    if (item->type == ITEM_BEGIN || item->type == ITEM_MARK)
        add(archive, item->thread, item,
            (struct otf2_event){.kind = EVENT_ENTER, .reference = item->name});
    if (item->type == ITEM_END || item->type == ITEM_MARK)
        add(archive, item->thread, item,
            (struct otf2_event){.kind = EVENT_LEAVE, .reference = item->name});
    if (item->type == ITEM_SPAN_BEGIN || item->type == ITEM_SPAN_END)
        put_span(export, archive, item);
    if (item->type == ITEM_VALUE || sample)
        add(archive, item->thread, item,
            (struct otf2_event){
                .kind = sample ? EVENT_SAMPLE : EVENT_VALUE,
                .reference = reference(&archive->metrics, item->name,
                                       sample ? METRIC_SAMPLED : METRIC_VALUE),
                .value = sample ? (OTF2_MetricValue){.signed_int = (int64_t)item->value}
                                : (OTF2_MetricValue){.floating_point = (double)item->value}});
    if (item->type >= ITEM_SEND)
        (item->arrow.role >= ROLE_STARTED ? put_collective : put_message)(archive, item);
}

void otf2_write_event(OTF2_EvtWriter *writer, const struct otf2_event *event)
{
#define WRITE(record, ...)                                                                         \
    return (void)OTF2_EvtWriter_##record(writer, NULL, event->time, ##__VA_ARGS__)
#define MESSAGE event->peer, event->reference, event->tag, event->bytes
    switch (event->kind) {
    case EVENT_ENTER:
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
        WRITE(MpiCollectiveEnd, event->tag, event->reference, event->peer, event->bytes,
              event->request);
    }
}
