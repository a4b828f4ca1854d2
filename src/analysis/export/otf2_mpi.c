/* Messages and collectives in OTF2. */
#include "analysis/export/otf2.h"

/* With its communicator, and its other end or its root. */
static struct otf2_event event_for(struct archive *archive, const struct arrow_end *arrow)
{
    const uint64_t *rank =
        arrow->other ? tare_map_find(&archive->ranks, arrow->communicator, arrow->other - 1) : NULL;

    return (struct otf2_event){
        .reference = reference(&archive->communicators, arrow->communicator, COMMUNICATOR_OF_MPI),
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
    otf2_add(archive, item->thread, item->time, event);
}

/* Several immediate ones may be under way. */
static struct trace_collective follow_call(struct archive *archive, const struct item *item)
{
    struct trace_collective *blocking = &archive->locations.items[item->thread].collective,
                            call = item->collective;

    if (item->arrow.is_blocking)
        return item->arrow.role == ROLE_STARTED ? (*blocking = call) : *blocking;
    uint64_t *entry = map_at(&archive->collectives, item->arrow.message, 0);
    if (item->arrow.role == ROLE_STARTED) {
        *entry = (uintptr_t)memcpy(NEW(struct trace_collective, 1), &call, sizeof call);
        return call;
    }
    struct trace_collective *started = (struct trace_collective *)*entry;
    call = started ? *started : call;
    free(started);
    tare_map_remove(&archive->collectives, item->arrow.message, 0);
    return call;
}

/* Scalasca aborts at the calls that start or stop MPI or make a communicator. It has no
 * intercommunicators, and on those the trace has neither the root nor the bytes. */
static bool suits_scalasca(struct trace_collective call)
{
    return call.operation < COLLECTIVE_CREATE && call.flow != FLOW_NONE;
}

static void put_collective(const struct export *export, struct archive *archive,
                           const struct item *item)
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
    static const int kinds[][2] = {
        [ROLE_STARTED] = {EVENT_COLLECTIVE_REQUEST, EVENT_COLLECTIVE_BEGIN},
        [ROLE_DONE] = {EVENT_COLLECTIVE_COMPLETE, EVENT_COLLECTIVE_END}};
    struct trace_collective call = follow_call(archive, item);

    if (call.operation >= COUNT_OF(operations) || !(export->verbose || suits_scalasca(call)))
        return;
    struct otf2_event event = event_for(archive, &item->arrow);
    event.kind = kinds[item->arrow.role][item->arrow.is_blocking];
    event.tag = operations[call.operation];
    event.bytes = call.sent;
    event.received = call.received;
    event.request = UINT64_C(1) << 63 | item->arrow.message; /* apart from those of messages */
    otf2_add(archive, item->thread, item->time, event);
}

void otf2_put_mpi(const struct export *export, struct archive *archive, const struct item *item)
{
    if (item->arrow.role >= ROLE_STARTED)
        put_collective(export, archive, item);
    else
        put_message(archive, item);
}
