#include "timing/tallies.h"

#include <string.h>

#include "base/clock.h"
#include "timing/tracing.h"

/* A region has a tally for each parallel region in whose samples it occurs. */
struct tally_link {
    struct trace_tally *tally;
    struct tally_link *next;
};

struct addition {
    struct thread *thread;
    struct trace_tally wanted, *tally;
};

static void add(void *argument)
{
    struct addition *addition = argument;
    struct recording *recording = &addition->thread->recording;

    addition->tally = (recording->is_shared ? tare_tallies_find : tare_tallies_add)(
        &recording->tallies, &recording->stream, addition->wanted.type, addition->wanted.name,
        addition->wanted.sample);
}

struct trace_tally *tally_add(struct thread *thread, enum tally_type type, uint32_t name,
                              uint32_t sample)
{
    struct addition addition = {thread, {.name = name, .type = type, .sample = sample}, NULL};

    if (thread->has_no_room_for_tallies || (type != TALLY_TRAFFIC && name > recorder_names()))
        return NULL;
    process_run_locked(add, &addition);
    thread->has_no_room_for_tallies = !addition.tally;
    return addition.tally;
}

struct taking {
    struct arena *memory;
    size_t size;
    void *taken;
};

static void take(void *argument)
{
    struct taking *taking = argument;

    taking->taken = arena_take_touched(taking->memory, taking->size);
}

static void *take_memory(struct thread *thread, size_t size)
{
    struct taking taking = {&thread->memory, size, NULL};

    process_run_locked(take, &taking);
    return taking.taken;
}

struct trace_tally *tally_find(struct thread *thread, struct usage *usage)
{
    uint32_t sample = usage->is_detail ? thread->budget.sample : 0;

    if (tally_at_hand(thread, usage))
        return usage->tally;
    for (const struct tally_link *link = usage->tallies; link; link = link->next)
        if (link->tally->sample == sample)
            return usage->tally = link->tally;
    struct trace_tally *tally = tally_add(thread, TALLY_REGION, usage->region, sample);
    struct tally_link *link = tally ? take_memory(thread, sizeof *link) : NULL;
    if (!link)
        return NULL;
    *link = (struct tally_link){tally, usage->tallies};
    usage->tallies = link;
    return usage->tally = tally;
}

static bool has_room_for_peer(struct thread *thread, uint32_t index)
{
    size_t count = 2 * (size_t)index + 64;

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

void tally_send(struct thread *thread, int32_t peer, uint64_t bytes)
{
    uint32_t index = (uint32_t)peer + TALLY_PEER_OFFSET;

    if (!has_room_for_peer(thread, index) ||
        (!thread->peers[index] &&
         !(thread->peers[index] = tally_add(thread, TALLY_TRAFFIC, index, 0))))
        return tare_stream_count_lost(&thread->recording.stream);
    thread->peers[index]->calls++;
    thread->peers[index]->bytes += bytes;
}
