/* While recording is off, a rank counts the messages of each envelope, and tells the count with the
 * next one that it records. A receive that is open when a pause begins may end in it, and be
 * counted, or after it. */
#include <sys/param.h>

#include "analysis/edges/matching.h"

/* Receives stay open from the ordinal `first_kept` on. */
static void give_up_requests(struct matching *matching, struct rank *rank, uint64_t first_kept,
                             bool only_receives)
{
    struct lists open = {0};

    EACH_LIST (entry, &rank->requests) {
        struct operation *operation = entry->first;
        if (operation->transfer.kind == OPERATION_RECEIVE
                ? operation->transfer.ordinal >= first_kept || operation->goes_ahead
                : only_receives)
            *list_add(&open, entry->key) = *entry;
        else
            operation_give_up(matching, operation);
    }
    free(rank->requests.entries);
    rank->requests = open;
}

void pause_begin(struct matching *matching, struct rank *rank)
{
    give_gap(matching, rank, GAP_SILENCE);
    give_up_requests(matching, rank, 0, false);
    turns_give_up_probes(matching, rank);
    rank->may_skip = true;
    rank->paused_at = rank->receives;
    if (!rank->next_check)
        rank->next_check = rank->receives + OVERDUE;
}

/* Those that are overdue are taken to have ended in the pause. */
void pauses_check(struct matching *matching, struct rank *rank)
{
    uint64_t recent = rank->receives - OVERDUE;

    rank->next_check = recent < rank->paused_at ? rank->paused_at + OVERDUE : 0;
    give_up_requests(matching, rank, MIN(recent, rank->paused_at), true);
}

void skipped_add(struct rank *rank, struct trace_skipped skipped, bool receives)
{
    *map_at(&rank->skipped[receives], skipped.envelope.communicator + rank->salt,
            pattern_of(skipped.envelope.peer, skipped.envelope.tag)) += skipped.count;
}

uint64_t skipped_take(const struct operation *operation)
{
    struct tare_map *skipped =
        &operation->rank->skipped[operation->transfer.kind == OPERATION_RECEIVE];
    struct list_key envelope = envelope_of(operation);
    const uint64_t *found = tare_map_find(skipped, envelope.a, envelope.b);
    uint64_t count = found ? *found : 0;

    if (found)
        tare_map_remove(skipped, envelope.a, envelope.b);
    return count;
}
