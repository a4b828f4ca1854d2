#include "adapters/mpi/module/records.h"

#include "base/map.h"

uint32_t latest_request_id;
_Atomic bool any_skipped;

/* Counts, by communicator and by peer_and_tag. */
static struct tare_map skipped_sends, skipped_receives;
static pthread_mutex_t skipped_mutex = PTHREAD_MUTEX_INITIALIZER;

static struct tare_map *skipped_of(unsigned type)
{
    return type == TRACE_MPI_RECEIVE ? &skipped_receives : &skipped_sends;
}

static uint64_t peer_and_tag(struct trace_envelope envelope)
{
    return (uint64_t)(uint32_t)envelope.peer << 32 | (uint32_t)envelope.tag;
}

static bool has_wildcard(struct trace_envelope envelope)
{
    return envelope.peer == TRACE_MPI_ANY || envelope.tag == TRACE_MPI_ANY;
}

void count_skipped(unsigned type, struct trace_envelope envelope)
{
    if (has_wildcard(envelope))
        return;
    pthread_mutex_lock(&skipped_mutex);
    uint64_t *count = tare_map_add(skipped_of(type), envelope.communicator, peer_and_tag(envelope));
    if (count) {
        ++*count;
        any_skipped = true;
    }
    pthread_mutex_unlock(&skipped_mutex);
}

void record_skipped(unsigned type, struct trace_envelope envelope, uint64_t ticks)
{
    struct tare_map *skipped = skipped_of(type);
    unsigned flags = type == TRACE_MPI_RECEIVE ? SKIPPED_RECEIVES : 0;

    if (has_wildcard(envelope))
        return;
    pthread_mutex_lock(&skipped_mutex);
    const uint64_t *count = tare_map_find(skipped, envelope.communicator, peer_and_tag(envelope));
    if (count) {
        struct trace_skipped record = {envelope, *count};
        if (tare_emit(KIND_MPI, ticks, TRACE_MPI_SKIPPED, flags, &record, sizeof record))
            tare_map_remove(skipped, envelope.communicator, peer_and_tag(envelope));
    }
    any_skipped = skipped_sends.count || skipped_receives.count;
    pthread_mutex_unlock(&skipped_mutex);
}
