/* Keeps sends and receives in step across a pause. While recording is off, a rank counts the
 * messages of each envelope, and writes the count with the next one that it records. A receive that
 * is open when a pause begins may end in the pause, and so be in that count, or may end after
 * it. */
#include <sys/param.h>

#include "analysis/edges/matching.h"

/* Receives that were passed on, or whose ordinal is at least `first_kept`, stay open. */
static void give_up_requests(struct matching *matching, struct rank *rank, uint64_t first_kept,
                             bool only_receives)
{
    struct lists open = {0};

    EACH_LIST (entry, &rank->requests) {
        struct mpi_operation *operation = entry->first;
        bool stays = only_receives;
        if (operation->transfer.kind == OPERATION_RECEIVE)
            stays = operation->transfer.ordinal >= first_kept || operation->is_passed_on;
        if (stays)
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
        rank->next_check = rank->receives + OVERDUE_RECEIVES;
}

/* Those that are overdue are taken to have ended in the pause. */
void pauses_check(struct matching *matching, struct rank *rank)
{
    uint64_t recent = rank->receives - OVERDUE_RECEIVES;

    rank->next_check = recent < rank->paused_at ? rank->paused_at + OVERDUE_RECEIVES : 0;
    give_up_requests(matching, rank, MIN(recent, rank->paused_at), true);
}

static struct tare_map *skipped_of(struct rank *rank, bool receives)
{
    return receives ? &rank->skipped_receives : &rank->skipped_sends;
}

void skipped_add(struct rank *rank, struct trace_skipped skipped, bool receives)
{
    *map_at(skipped_of(rank, receives), skipped.envelope.communicator + rank->salt,
            pattern_of(skipped.envelope.peer, skipped.envelope.tag)) += skipped.count;
}

uint64_t skipped_take(const struct mpi_operation *operation)
{
    struct tare_map *skipped =
        skipped_of(operation->rank, operation->transfer.kind == OPERATION_RECEIVE);
    struct list_key envelope = envelope_of(operation);
    const uint64_t *found = tare_map_find(skipped, envelope.a, envelope.b);

    if (!found)
        return 0;
    uint64_t count = *found;
    tare_map_remove(skipped, envelope.a, envelope.b);
    return count;
}
