#include "adapters/mpi/module/records.h"

#include "base/map.h"

uint32_t latest_request_id;
_Atomic bool any_skipped;
static struct tare_map skipped[2];
static pthread_mutex_t skipped_mutex = PTHREAD_MUTEX_INITIALIZER;

void account_for_skipped(unsigned type, struct trace_envelope envelope, bool one_more,
                         uint64_t ticks)
{
    bool receives = type == TRACE_MPI_RECEIVE;
    uint64_t pair = (uint64_t)(uint32_t)envelope.peer << 32 | (uint32_t)envelope.tag;

    if (envelope.peer == TRACE_MPI_ANY || envelope.tag == TRACE_MPI_ANY)
        return;
    pthread_mutex_lock(&skipped_mutex);
    uint64_t *count = one_more ? tare_map_add(&skipped[receives], envelope.communicator, pair)
                               : tare_map_find(&skipped[receives], envelope.communicator, pair);
    if (count && one_more)
        ++*count;
    else if (count &&
             tare_emit(KIND_MPI, ticks, TRACE_MPI_SKIPPED, receives ? SKIPPED_RECEIVES : 0,
                       &(struct trace_skipped){envelope, *count}, sizeof(struct trace_skipped)))
        tare_map_remove(&skipped[receives], envelope.communicator, pair);
    any_skipped = skipped[0].count || skipped[1].count;
    pthread_mutex_unlock(&skipped_mutex);
}
