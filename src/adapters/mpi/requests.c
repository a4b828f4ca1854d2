#include "adapters/mpi/requests.h"

#include "base/array.h"
#include "base/log.h"
#include "base/map.h"

/* Handles recur, so their slots stay. A message's handle may equal a request's. */
#define MESSAGE_KEY(message) ~(uint64_t)(uintptr_t)(message)

static struct tare_map slots; /* key -> index + 1 */
static ARRAY(struct operation) operations;

static void log_shortage(void)
{
    static _Atomic bool logged;

    if (!logged)
        tare_log("out of memory: some MPI messages will lack their ends");
    logged = true;
}

struct operation *vacate(uint64_t key, uint64_t ticks)
{
    uint64_t *slot = tare_map_add(&slots, key, 0);

    if (slot && !*slot && ARRAY_EXTEND(&operations, operations.count + 1) == 0)
        *slot = operations.count;
    if (!slot || !*slot) {
        log_shortage();
        return NULL;
    }
    /* Open MPI has one handle for all sends that were complete at once. */
    struct operation *replaced = &operations.items[*slot - 1];
    if (replaced->type == TRACE_MPI_SEND)
        record_completion(replaced, NULL, ticks);
    return replaced;
}

void prepare(struct operation operation, MPI_Request request)
{
    operation.persistent = true;
    keep((uintptr_t)request, operation, 0);
}

static void look_up(struct recalled *recalled, uint64_t key)
{
    const uint64_t *slot = tare_map_find(&slots, key, 0);

    if (slot && *slot)
        *recalled = (struct recalled){*slot - 1, operations.items[*slot - 1]};
    else
        *recalled = (struct recalled){0};
}

void start_prepared(struct call *call, int count, const MPI_Request *requests)
{
    recall(call, count, requests, NULL);
    for (int i = 0; i < call->count; i++) {
        struct operation *operation = &call->recalled[i].operation;
        if (!operation->persistent)
            continue;
        record_start(operation, call->begin);
        keep((uintptr_t)requests[i], *operation, call->begin);
    }
}

void probed(struct call *call, MPI_Comm comm, const MPI_Status *status, const MPI_Message *message)
{
    struct operation receive =
        message_operation(TRACE_MPI_POST, 0, comm, status->MPI_SOURCE, status->MPI_TAG, 0);

    if (!receive.type)
        return;
    if (message) {
        record_start(&receive, call->begin);
        keep(MESSAGE_KEY(*message), receive, call->begin);
    }
    tare_emit(KIND_MPI, call->end, TRACE_MPI_PROBE, 0, &receive.message.envelope,
              sizeof receive.message.envelope);
}

void recall(struct call *call, int count, const MPI_Request *requests, MPI_Status **statuses)
{
    MPI_Status *own = call->own_statuses;

    call->count = 0;
    call->recalled = call->own_recalled;
    if (!world || !requests || count <= 0)
        return;
    if (count > FEW_REQUESTS) {
        if (!(call->memory = calloc(count, sizeof *call->recalled + sizeof *own)))
            return log_shortage();
        call->recalled = call->memory;
        own = (MPI_Status *)(call->recalled + count);
    }
    if (statuses && *statuses == MPI_STATUSES_IGNORE)
        *statuses = own;
    tables_lock();
    for (; call->count < count; call->count++)
        look_up(&call->recalled[call->count], (uintptr_t)requests[call->count]);
    tables_unlock();
}

void recall_message(struct call *call, const MPI_Message *message)
{
    call->count = message != NULL;
    call->recalled = call->own_recalled;
    tables_lock();
    if (message)
        look_up(call->recalled, MESSAGE_KEY(*message));
    tables_unlock();
}

/* Another thread may have been given the handle meanwhile. */
static void retire(const struct recalled *recalled, bool for_good)
{
    tables_lock();
    struct operation *operation =
        recalled->operation.type ? &operations.items[recalled->slot] : NULL;
    if (operation && operation->message.request == recalled->operation.message.request) {
        operation->active = false;
        if (for_good || !operation->persistent)
            *operation = (struct operation){0};
    }
    tables_unlock();
}

void complete(struct call *call, int count, const int *indexes, const MPI_Status *statuses)
{
    for (int i = 0; call->count && i < count; i++) {
        const struct recalled *recalled = &call->recalled[indexes ? indexes[i] : i];
        record_completion(&recalled->operation, &statuses[i], call->end);
        retire(recalled, false);
    }
}

void abandon(struct call *call)
{
    if (!call->count)
        return;
    call->recalled->operation.flags |= REQUEST_ABANDONED;
    record_completion(&call->recalled->operation, NULL, call->end);
    retire(call->recalled, true);
}

void hand_over(struct call *call, MPI_Request request)
{
    retire(call->recalled, true);
    keep((uintptr_t)request, call->recalled->operation, call->end);
}
