/* Counts how many members each collective has in the trace. Where ranks are missing, were killed or
 * have paused, a collective would otherwise wait for its members until the end of the trace. It
 * takes one more pass, so it is done only when needed. A rank mostly has all of a communicator's
 * collectives in a row, so only the places where the count changes are kept. */
#include <assert.h>

#include "analysis/edges/matching.h"

struct member_counting {
    uint64_t salt;
    struct tare_map *changes; /* communicator, sequence -> more members than the one before has */
};

static void add_change(struct tare_map *changes, uint64_t communicator, uint64_t sequence, int by)
{
    uint64_t *change = map_at(changes, communicator, sequence);

    *change += by;
    if (!*change)
        tare_map_remove(changes, communicator, sequence);
}

static void count_member(void *context, const struct trace_event *event)
{
    const struct member_counting *counting = context;
    struct trace_collective call;

    if (!PAYLOAD(event, &call))
        return;
    add_change(counting->changes, call.communicator.id + counting->salt, call.sequence, 1);
    add_change(counting->changes, call.communicator.id + counting->salt,
               call.sequence + UINT64_C(1), -1);
}

static int compare_keys(struct list_key a, struct list_key b)
{
    if (a.a != b.a)
        return COMPARE(a.a, b.a);
    return COMPARE(a.b, b.b);
}

static int by_collective(const void *left, const void *right)
{
    return compare_keys(((const struct member_count *)left)->collective,
                        ((const struct member_count *)right)->collective);
}

int member_counts_read(struct matching *matching)
{
    struct tare_map changes = {0};
    struct member_count count;
    int error = 0;

    EACH (rank, &matching->ranks)
        if (!error)
            error = trace_pass(read_process(matching->trace, rank->process,
                                            TRACE_TYPE(TRACE_MPI_COLLECTIVE), NULL),
                               count_member, &(struct member_counting){rank->salt, &changes});
    for (size_t i = 0; i < changes.capacity; i++)
        if (changes.entries[i].used)
            SEND_TO(EVERY_PARTITION,
                    (struct member_count){{changes.entries[i].a, changes.entries[i].b},
                                          (uint32_t)changes.entries[i].value});
    tare_map_free(&changes);
    for (struct packets received = partitions_exchange(NULL); TAKE(&received, &count);)
        *PUSH(&matching->member_counts) = count;
    SORT(&matching->member_counts, by_collective);
    /* From the changes to their running sum. */
    for (size_t i = 1; i < matching->member_counts.count; i++)
        matching->member_counts.items[i].members += matching->member_counts.items[i - 1].members;
    matching->has_member_counts = true;
    return error;
}

uint32_t members_in_trace(const struct matching *matching, struct list_key collective)
{
    size_t low = 0, high = matching->member_counts.count;

    assert(matching->has_member_counts);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(matching->member_counts.items[middle].collective, collective) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? matching->member_counts.items[low - 1].members : 0;
}
