#include "timing/tallies.h"

#include <string.h>

/* A region has a tally for each parallel region in whose samples it occurs. */
struct tally_link {
    struct trace_tally *tally;
    struct tally_link *next;
};

struct tally_request {
    struct recording *recording;
    enum tally_type type;
    uint32_t name, sample;
    struct trace_tally *tally; /* the result */
};

static void add(void *argument)
{
    struct tally_request *request = argument;
    struct recording *recording = request->recording;

    if (recording->is_shared)
        request->tally = tare_tallies_find(&recording->tallies, &recording->stream, request->type,
                                           request->name, request->sample);
    else
        request->tally = tare_tallies_add(&recording->tallies, &recording->stream, request->type,
                                          request->name, request->sample);
}

struct trace_tally *tally_add(struct thread *thread, enum tally_type type, uint32_t name,
                              uint32_t sample)
{
    struct tally_request request = {
        .recording = &thread->recording, .type = type, .name = name, .sample = sample};

    if (thread->has_no_room_for_tallies || (type != TALLY_TRAFFIC && name > recorder_name_count()))
        return NULL;
    process_run_locked(add, &request);
    thread->has_no_room_for_tallies = !request.tally;
    return request.tally;
}

struct memory_request {
    struct arena *memory;
    size_t size;
    void *taken;
};

static void take(void *argument)
{
    struct memory_request *request = argument;

    request->taken = arena_take_touched(request->memory, request->size);
}

static void *take_memory(struct thread *thread, size_t size)
{
    struct memory_request request = {.memory = &thread->memory, .size = size};

    process_run_locked(take, &request);
    return request.taken;
}

struct trace_tally *tally_find(struct thread *thread, struct usage *usage)
{
    uint32_t sample = usage->is_detail ? thread->budget.sample : 0;

    if (tally_cached(thread, usage))
        return usage->tally;
    for (const struct tally_link *link = usage->tallies; link; link = link->next) {
        if (link->tally->sample == sample) {
            usage->tally = link->tally;
            return link->tally;
        }
    }
    struct trace_tally *tally = tally_add(thread, TALLY_REGION, usage->region, sample);
    struct tally_link *link = tally ? take_memory(thread, sizeof *link) : NULL;
    if (!link)
        return NULL;
    *link = (struct tally_link){tally, usage->tallies};
    usage->tallies = link;
    usage->tally = tally;
    return tally;
}

static bool has_room_for_peer(struct thread *thread, uint32_t index)
{
    enum {
        LEAST_PEERS = 64
    };
    size_t count = 2 * (size_t)index + LEAST_PEERS;

    if (index < thread->peer_count)
        return true;
    struct trace_tally **peers = take_memory(thread, count * sizeof(struct trace_tally *));
    if (!peers)
        return false;
    if (thread->peers)
        memcpy(peers, thread->peers, thread->peer_count * sizeof(struct trace_tally *));
    thread->peers = peers;
    thread->peer_count = count;
    return true;
}

/* NULL if there is no room. */
static struct trace_tally *tally_of_peer(struct thread *thread, int32_t peer)
{
    uint32_t index = (uint32_t)peer + TALLY_PEER_OFFSET;

    if (!has_room_for_peer(thread, index))
        return NULL;
    if (!thread->peers[index])
        thread->peers[index] = tally_add(thread, TALLY_TRAFFIC, index, 0);
    return thread->peers[index];
}

void tally_send(struct thread *thread, int32_t peer, uint64_t bytes)
{
    struct trace_tally *tally = tally_of_peer(thread, peer);

    if (!tally) {
        tare_stream_count_lost(&thread->recording.stream);
        return;
    }
    tally->calls++;
    tally->bytes += bytes;
}
