#include "adapters/mpi/records.h"

#include "base/map.h"

/* Messages that passed while recording was off. Without their count, later ones would be paired
 * wrongly. */
static struct tare_map skipped[2];
static _Atomic bool any_skipped;

static uint32_t new_request_id(void)
{
    static uint32_t latest;

    return threads_share_mpi ? __atomic_add_fetch(&latest, 1, __ATOMIC_RELAXED) : ++latest;
}

static __attribute__((cold)) void account_for_skipped(unsigned type, struct trace_envelope envelope,
                                                      bool one_more, uint64_t ticks)
{
    bool receives = type == TRACE_MPI_RECEIVE;
    uint64_t pair = (uint64_t)(uint32_t)envelope.peer << 32 | (uint32_t)envelope.tag;

    tables_lock();
    uint64_t *count = one_more ? tare_map_add(&skipped[receives], envelope.communicator, pair)
                               : tare_map_find(&skipped[receives], envelope.communicator, pair);
    if (count && one_more)
        ++*count;
    else if (count &&
             tare_emit(KIND_MPI, ticks, TRACE_MPI_SKIPPED, receives ? SKIPPED_RECEIVES : 0,
                       &(struct trace_skipped){envelope, *count}, sizeof(struct trace_skipped)))
        tare_map_remove(&skipped[receives], envelope.communicator, pair);
    any_skipped = skipped[0].count || skipped[1].count;
    tables_unlock();
}

HOT void record_message(unsigned type, unsigned flags, const struct trace_message *message,
                        uint64_t ticks)
{
    if (RARELY(any_skipped))
        account_for_skipped(type, message->envelope, false, ticks);
    if (RARELY(!tare_emit(KIND_MPI, ticks, type, flags, message, sizeof *message)))
        account_for_skipped(type, message->envelope, true, ticks);
}

void record_start(struct operation *operation, uint64_t ticks)
{
    operation->active = true;
    operation->message.request = new_request_id();
    if (operation->type == TRACE_MPI_SEND)
        record_message(TRACE_MPI_SEND, operation->flags, &operation->message, ticks);
    else if (operation->type)
        tare_emit(KIND_MPI, ticks, TRACE_MPI_POST, operation->flags, &operation->message,
                  sizeof operation->message);
}

static uint64_t bytes_received(const MPI_Status *status)
{
    MPI_Count many = 0;
    int count = 0;

    PMPI_Get_count(status, MPI_BYTE, &count);
    return count != MPI_UNDEFINED ? count : (PMPI_Get_elements_x(status, MPI_BYTE, &many), many);
}

void record_completion(const struct operation *operation, const MPI_Status *status, uint64_t ticks)
{
    uint32_t request = operation->message.request;
    unsigned flags = operation->flags & (REQUEST_BLOCKING | REQUEST_ABANDONED | REQUEST_COLLECTIVE);
    int cancelled = false;

    if (!operation->type || !operation->active)
        return;
    if (status && !flags)
        PMPI_Test_cancelled(status, &cancelled);
    if (operation->type != TRACE_MPI_POST || cancelled || !status || status->MPI_SOURCE < 0) {
        tare_emit(KIND_MPI, ticks, TRACE_MPI_DONE, flags | (cancelled ? REQUEST_CANCELLED : 0),
                  &request, sizeof request);
        return;
    }
    struct trace_message message = {request,
                                    {operation->message.envelope.communicator,
                                     operation->world_ranks[status->MPI_SOURCE], status->MPI_TAG},
                                    bytes_received(status)};
    record_message(TRACE_MPI_RECEIVE, flags, &message, ticks);
}
