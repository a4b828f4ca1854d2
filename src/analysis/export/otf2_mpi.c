/* Messages and collectives in OTF2. */
#include "analysis/export/otf2.h"

/* Sets the requests of collectives apart from those of messages. */
#define COLLECTIVE_REQUEST (UINT64_C(1) << 63)

static enum otf2_event_kind kind_of(const struct arrow_end *arrow)
{
    /* A blocking call has no request, so two of its records have no event. */
    static const struct {
        enum otf2_event_kind immediate, blocking;
    } kinds[] = {[ARROW_SENT] = {EVENT_ISEND, EVENT_SEND},
                 [ARROW_SEND_DONE] = {EVENT_ISEND_COMPLETE, EVENT_NONE},
                 [ARROW_POSTED] = {EVENT_IRECV_REQUEST, EVENT_NONE},
                 [ARROW_RECEIVED] = {EVENT_IRECV, EVENT_RECV},
                 [ARROW_COLLECTIVE_STARTED] = {EVENT_COLLECTIVE_REQUEST, EVENT_COLLECTIVE_BEGIN},
                 [ARROW_COLLECTIVE_DONE] = {EVENT_COLLECTIVE_COMPLETE, EVENT_COLLECTIVE_END}};

    return arrow->is_blocking ? kinds[arrow->role].blocking : kinds[arrow->role].immediate;
}

static uint32_t communicator_of(struct otf2_archive *archive, const struct arrow_end *arrow)
{
    return reference_for(&archive->communicators, arrow->communicator, COMMUNICATOR_OF_MPI);
}

/* Of the other end or the root, in the communicator's group. */
static uint32_t other_rank(const struct otf2_archive *archive, const struct arrow_end *arrow)
{
    const uint64_t *rank =
        arrow->other ? tare_map_find(&archive->ranks, arrow->communicator, arrow->other - 1) : NULL;

    return rank ? *rank : OTF2_UNDEFINED_UINT32;
}

static void put_message(struct otf2_archive *archive, const struct item *item)
{
    const struct arrow_end *arrow = &item->arrow;
    bool receives = arrow->role == ARROW_POSTED || arrow->role == ARROW_RECEIVED;
    struct otf2_event event = {.kind = kind_of(arrow),
                               .reference = communicator_of(archive, arrow),
                               .peer = other_rank(archive, arrow),
                               .tag = arrow->tag,
                               .bytes = arrow->bytes,
                               .request = 2 * arrow->message +
                                          (receives ? 1 : 0)}; /* a rank may send to itself */

    if (event.kind != EVENT_NONE)
        otf2_add(archive, item->thread, item->time, event);
}

/* Only a collective's start describes it, so this keeps that for its end. A thread has one blocking
 * collective at a time, but several immediate ones may be under way. */
static struct trace_collective follow_call(struct otf2_archive *archive, const struct item *item)
{
    struct otf2_location *location = &archive->locations.items[item->thread];
    struct trace_collective call = item->collective;
    bool starts = item->arrow.role == ARROW_COLLECTIVE_STARTED;

    if (item->arrow.is_blocking) {
        if (starts)
            location->collective = call;
        return location->collective;
    }
    uint64_t *entry = map_at(&archive->collectives, item->arrow.start_id, 0);
    if (starts) {
        *entry = (uintptr_t)memcpy(NEW(struct trace_collective, 1), &call, sizeof call);
        return call;
    }
    struct trace_collective *started = (struct trace_collective *)*entry;
    if (started)
        call = *started;
    free(started);
    tare_map_remove(&archive->collectives, item->arrow.start_id, 0);
    return call;
}

/* Scalasca aborts at the calls that start or stop MPI or make a communicator. It has no
 * intercommunicators, and on those the trace has neither the root nor the bytes. */
static bool suits_scalasca(struct trace_collective call)
{
    return call.operation < COLLECTIVE_CREATE && call.flow != FLOW_NONE;
}

static void put_collective(const struct export *export, struct otf2_archive *archive,
                           const struct item *item)
{
    /* In the order of enum trace_operation. */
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
    struct trace_collective call = follow_call(archive, item);

    if (call.operation >= COUNT_OF(operations) || !(export->verbose || suits_scalasca(call)))
        return;
    struct otf2_event event = {.kind = kind_of(&item->arrow),
                               .reference = communicator_of(archive, &item->arrow),
                               .root = other_rank(archive, &item->arrow),
                               .operation = operations[call.operation],
                               .bytes = call.sent,
                               .received = call.received,
                               .request = COLLECTIVE_REQUEST | item->arrow.start_id};
    otf2_add(archive, item->thread, item->time, event);
}

void otf2_put_mpi(const struct export *export, struct otf2_archive *archive,
                  const struct item *item)
{
    if (is_of_collective(&item->arrow))
        put_collective(export, archive, item);
    else
        put_message(archive, item);
}
