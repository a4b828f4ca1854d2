/* Where ranks are missing, were killed or have paused, a collective would wait for its members
 * until the end of the trace. One more reading then finds how many each has. A rank mostly has an
 * unbroken row of a communicator's collectives, so only the changes of that number are kept. */
#include "analysis/edges/matching.h"

struct counting {
    uint64_t salt;
    struct tare_map *changes; /* communicator, sequence -> more members than the one before has */
};

static void change(struct tare_map *changes, uint64_t communicator, uint64_t sequence, int by)
{
    if (!(*map_at(changes, communicator, sequence) += by))
        tare_map_remove(changes, communicator, sequence);
}

static void count_member(void *context, const struct trace_event *event)
{
    const struct counting *counting = context;
    struct trace_collective call;

    if (!PAYLOAD(event, &call))
        return;
    change(counting->changes, call.communicator.id + counting->salt, call.sequence, 1);
    change(counting->changes, call.communicator.id + counting->salt, call.sequence + UINT64_C(1),
           -1);
}

static int compare_keys(struct list_key a, struct list_key b)
{
    return a.a != b.a ? COMPARE(a.a, b.a) : COMPARE(a.b, b.b);
}

static int by_collective(const void *left, const void *right)
{
    return compare_keys(((const struct census_step *)left)->collective,
                        ((const struct census_step *)right)->collective);
}

int census_take(struct matching *matching)
{
    struct tare_map changes = {0};
    struct census_step step;
    int error = 0;

    EACH (rank, &matching->ranks)
        if (!error)
            error = trace_pass(read_process(matching->trace, rank->process,
                                            TRACE_TYPE(TRACE_MPI_COLLECTIVE), NULL),
                               count_member, &(struct counting){rank->salt, &changes});
    for (size_t i = 0; i < changes.capacity; i++)
        if (changes.entries[i].used)
            SEND_TO(EVERY_PARTITION,
                    (struct census_step){{changes.entries[i].a, changes.entries[i].b},
                                         (uint32_t)changes.entries[i].value});
    tare_map_free(&changes);
    for (struct packets received = partitions_exchange(NULL); TAKE(&received, &step);)
        *PUSH(&matching->census) = step;
    SORT(&matching->census, by_collective);
    for (size_t i = 1; i < matching->census.count; i++)
        matching->census.items[i].members += matching->census.items[i - 1].members;
    matching->has_census = true;
    return error;
}

uint32_t census_members(const struct matching *matching, struct list_key collective)
{
    size_t low = 0, high = matching->census.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(matching->census.items[middle].collective, collective) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? matching->census.items[low - 1].members : 0;
}
