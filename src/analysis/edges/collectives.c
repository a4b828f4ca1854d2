/* Brings the members of a collective together, and finds whom each has waited for. A giver is a
 * member whose data others may need, and a taker one that needs some: in a broadcast the root gives
 * and the others take, and in a barrier all do both. A taker waits until its last giver has
 * started. The collective's sequence number picks the partition that does this, to spread the
 * work. */
#include <assert.h>

#include "analysis/edges/matching.h"

enum {
    /* Members ahead, for which outcome_packet has the operation and its call prefetched. */
    PREFETCH_CALL = 4,
    PREFETCH_OPERATION = 8
};

struct participant {
    struct mpi_operation *operation; /* in its own partition */
    struct point start, end;
    uint64_t communicator;
    uint32_t sequence, size, rank, partition;
    uint8_t kind, flow; /* `operation` and `flow` of struct trace_collective */
    bool is_root, is_blocking, sends, receives, is_large;
    bool is_bound;
    uint32_t awaited; /* it has waited for so many of the first givers */
};

struct outcome_packet {
    struct mpi_operation *operation;
    const struct mpi_operation *soon;
    const struct mpi_operation *later; /* to prefetch, since they have left the cache by now */
    struct point partner;
    struct wait_group_name wait_group;
    uint32_t root;
    bool lacks_partner, is_bound;
};

struct open_collective {
    ARRAY(struct participant) members;
};

/* A member whose start others may need. */
struct giver {
    const struct participant *member;
    const struct participant *latest; /* of the givers up to this one */
    uint32_t waiters;                 /* the takers that wait for exactly these */
    uint64_t wait_group;              /* at which they do */
};

typedef ARRAY(struct giver) givers;

static bool gives(const struct participant *member)
{
    return member->flow != FLOW_NONE && (member->flow != FLOW_ONE_TO_ALL || member->is_root);
}

static bool takes(const struct participant *member)
{
    return is_known(member->end) && member->flow != FLOW_NONE &&
           (member->flow != FLOW_ALL_TO_ONE || member->is_root) &&
           (member->flow != FLOW_ONE_TO_ALL || !member->is_root);
}

/* Members that have nothing to exchange need not wait for each other. */
static bool must_wait(const struct participant *taker, const struct participant *giver)
{
    if (!gives(giver) || !takes(taker))
        return false;
    switch (taker->kind) {
    case COLLECTIVE_BARRIER:
        return true;
    case COLLECTIVE_BCAST:
    case COLLECTIVE_SCATTER:
    case COLLECTIVE_SCATTERV:
    case COLLECTIVE_ALLTOALL:
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_REDUCE_SCATTER_BLOCK:
        return taker->receives;
    case COLLECTIVE_GATHER:
    case COLLECTIVE_GATHERV:
    case COLLECTIVE_ALLGATHER:
    case COLLECTIVE_ALLGATHERV:
    case COLLECTIVE_REDUCE:
    case COLLECTIVE_ALLREDUCE:
        return giver->sends;
    case COLLECTIVE_SCAN:
    case COLLECTIVE_EXSCAN:
        return giver->sends && giver->rank < taker->rank;
    default:
        return false;
    }
}

static int compare_starts(const struct participant *a, const struct participant *b)
{
    if (a->start.time != b->start.time)
        return COMPARE(a->start.time, b->start.time);
    return COMPARE(thread_of(a->start), thread_of(b->start));
}

static int by_start(const void *left, const void *right)
{
    return compare_starts(((const struct giver *)left)->member,
                          ((const struct giver *)right)->member);
}

static int by_rank(const void *left, const void *right)
{
    const struct giver *a = left, *b = right;

    if (a->member->rank != b->member->rank)
        return COMPARE(a->member->rank, b->member->rank);
    return by_start(a, b);
}

static void find_latest(givers *list)
{
    const struct participant *latest = NULL;

    EACH (giver, list) {
        if (!latest || compare_starts(latest, giver->member) <= 0)
            latest = giver->member;
        giver->latest = latest;
    }
}

/* In an order in which each taker waits for the first few. Mostly every taker waits for all, and
 * then any order will do. `is_prefix` is for a scan, and `first_out` is the taker that leaves
 * before all others. */
static givers list_givers(const struct open_collective *collective, bool is_prefix,
                          const struct participant *first_out)
{
    givers list = {0};

    EACH (member, &collective->members)
        if (gives(member))
            *APPEND(&list) = (struct giver){.member = member};
    find_latest(&list);
    if (list.count && first_out &&
        (is_prefix || list.items[list.count - 1].latest->start.time > first_out->end.time)) {
        SORT(&list, is_prefix ? by_rank : by_start);
        find_latest(&list);
    }
    return list;
}

/* Of those that it may need: all, or for a prefix the lower ranks. */
static uint32_t count_needed(const givers *list, const struct participant *taker, bool is_prefix)
{
    uint32_t low = 0, high = list->count;

    if (!is_prefix)
        return list->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (list->items[middle].member->rank < taker->rank)
            low = middle + 1;
        else
            high = middle;
    }
    return high;
}

/* How many of the first `count` givers, from the front, have all started by this time. */
static uint32_t count_started(const givers *list, uint32_t count, double time)
{
    uint32_t low = 0, high = count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (list->items[middle].latest->start.time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return high;
}

/* A taker that has left before a giver came has not needed that one. If it must have, the clocks
 * are wrong, and it is bound to none. */
static void find_awaited(givers *list, struct participant *taker, bool is_prefix)
{
    taker->awaited = count_needed(list, taker, is_prefix);
    if (!taker->awaited)
        return;
    const struct participant *latest = list->items[taker->awaited - 1].latest;

    if (latest->start.time > taker->end.time) {
        if (must_wait(taker, latest))
            return;
        taker->awaited = count_started(list, taker->awaited, taker->end.time);
    }
    taker->is_bound = taker->awaited > 0;
    if (taker->is_bound)
        list->items[taker->awaited - 1].waiters++;
}

/* Each giver that is some taker's last closes a wait group. The arrivals at that are the givers
 * since the previous group, and the opening of the previous group itself. */
static void name_wait_groups(struct matching *matching, givers *list)
{
    size_t first = 0, needed = list->count;

    while (needed && !list->items[needed - 1].waiters)
        needed--;
    for (size_t last = 0; last < needed; last++) {
        if (!list->items[last].waiters)
            continue;
        uint32_t arrivals = last + 1 - first;
        if (first > 0)
            arrivals++;
        struct arrival arrival = {
            .wait_group = {wait_group_key(WAIT_GROUP_OF_COLLECTIVE, partitions.own,
                                          ++matching->wait_groups),
                           partitions.own},
            .arrivals_needed = arrivals,
            .waiters = list->items[last].waiters,
            .opens_next = last + 1 < needed};
        list->items[last].wait_group = arrival.wait_group.key;
        for (; first <= last; first++) {
            arrival.point = list->items[first].member->start;
            give_arrival(matching, &arrival);
        }
    }
}

static void give_order(const struct matching *matching, const struct participant *taker,
                       const struct participant *giver)
{
    if (must_wait(taker, giver))
        matching->order->ordered(matching->order->context, giver->start, taker->end);
}

/* Tells the clocks what it proves. All pairs would be too many, so each member is compared with the
 * chosen one, and the worst pair is added if it is out of order. */
static void give_orders(const struct matching *matching, const struct open_collective *collective,
                        const struct participant *chosen, const givers *list,
                        const struct participant *first_out)
{
    const struct participant *latest = list->count ? list->items[list->count - 1].latest : NULL;

    EACH (member, &collective->members) {
        give_order(matching, member, chosen);
        give_order(matching, chosen, member);
        if (chosen->is_blocking && chosen->flow == FLOW_ALL_TO_ALL && is_known(member->end) &&
            is_known(chosen->end))
            matching->order->together(matching->order->context, member->end, chosen->end);
    }
    if (latest && first_out && latest->start.time > first_out->end.time)
        give_order(matching, first_out, latest);
}

/* The root, or else the one with the lowest thread. */
static const struct participant *choose_member(const struct open_collective *collective)
{
    const struct participant *chosen = collective->members.items;

    assert(chosen);
    EACH (member, &collective->members) {
        if (member->is_root == chosen->is_root) {
            if (thread_of(member->start) < thread_of(chosen->start))
                chosen = member;
        } else if (member->is_root) {
            chosen = member;
        }
    }
    return chosen;
}

static bool leaves_earlier(const struct participant *a, const struct participant *b)
{
    if (a->end.time != b->end.time)
        return a->end.time < b->end.time;
    return thread_of(a->end) < thread_of(b->end);
}

static const struct participant *first_to_leave(const struct open_collective *collective)
{
    const struct participant *first = NULL;

    EACH (member, &collective->members)
        if (takes(member) && (!first || leaves_earlier(member, first)))
            first = member;
    return first;
}

static double last_start(const struct open_collective *collective)
{
    double last = -INFINITY;

    EACH (member, &collective->members)
        if (member->start.time > last)
            last = member->start.time;
    return last;
}

/* One that only gives may have waited for those who take, but MPI does not tell for which. */
static bool hides_wait(const struct participant *member, double last)
{
    return member->flow == FLOW_NONE ||
           (!member->awaited && member->is_large && member->start.time < last);
}

static void take_outcome(struct matching *matching, const struct outcome_packet *packet)
{
    struct mpi_operation *operation = packet->operation;

    prefetched(packet->later, sizeof *operation);
    prefetched(packet->soon ? packet->soon->call : NULL, sizeof *operation->call);
    operation->partner = packet->partner;
    operation->wait_group = packet->wait_group;
    operation->transfer.root = packet->root;
    operation->lacks_partner = packet->lacks_partner;
    operation->is_bound = packet->is_bound;
    operation_resolve(matching, operation);
}

/* NULL unless it is in the same partition. */
static const struct mpi_operation *operation_after(const struct open_collective *collective,
                                                   const struct participant *member, size_t places)
{
    size_t index = (size_t)(member - collective->members.items) + places;

    if (index >= collective->members.count || member[places].partition != member->partition)
        return NULL;
    return member[places].operation;
}

static void end_collective(struct matching *matching, struct open_collective *collective)
{
    const struct participant *chosen = choose_member(collective);
    const struct participant *first_out = first_to_leave(collective);
    bool is_prefix = chosen->flow == FLOW_PREFIX;
    bool is_whole = collective->members.count >= chosen->size;
    givers list = list_givers(collective, is_prefix, first_out);
    double last = last_start(collective);
    uint32_t root = 0; /* as in struct transfer */

    if (chosen->is_root)
        root = matching->trace->threads.items[thread_of(chosen->start)].process + 1;
    matching->counts.collectives++;
    if (!is_whole)
        matching->counts.incomplete++;
    give_orders(matching, collective, chosen, &list, first_out);
    EACH (member, &collective->members)
        if (takes(member))
            find_awaited(&list, member, is_prefix);
    name_wait_groups(matching, &list);
    EACH (member, &collective->members) {
        struct outcome_packet packet = {.operation = member->operation,
                                        .soon = operation_after(collective, member, PREFETCH_CALL),
                                        .later =
                                            operation_after(collective, member, PREFETCH_OPERATION),
                                        .root = root,
                                        .lacks_partner = !is_whole || hides_wait(member, last),
                                        .is_bound = member->is_bound};
        if (member->awaited) {
            assert(member->awaited <= list.count);
            const struct giver *giver = &list.items[member->awaited - 1];
            packet.partner = giver->latest->start;
            packet.wait_group = (struct wait_group_name){giver->wait_group, partitions.own};
        }
        if (member->partition == partitions.own)
            take_outcome(matching, &packet);
        else
            SEND_PACKET(member->partition, PACKET_OUTCOME, packet);
    }
    free(list.items);
    free(collective->members.items);
    free(collective);
}

static bool is_complete(const struct matching *matching, const struct list *entry)
{
    const struct open_collective *collective = entry->first;

    if (matching->has_member_counts)
        return collective->members.count >= members_in_trace(matching, entry->key);
    return collective->members.count >= collective->members.items[0].size;
}

static void take_member(struct matching *matching, const struct participant *member)
{
    struct list *entry = list_add(&matching->open_collectives,
                                  (struct list_key){member->communicator, member->sequence});

    if (!entry->first)
        entry->first = NEW(struct open_collective, 1);
    struct open_collective *collective = entry->first;
    struct participant *added = APPEND(&collective->members);
    *added = *member;
    prefetched(added + 1, 2 * sizeof *added);
    if (!is_complete(matching, entry))
        return;
    list_remove(&matching->open_collectives, entry);
    end_collective(matching, collective);
}

void collective_join(struct matching *matching, struct mpi_operation *operation)
{
    const struct trace_collective *call = operation->member;
    struct participant member = {.operation = operation,
                                 .start = operation->start,
                                 .end = operation->end,
                                 .communicator = operation->transfer.communicator,
                                 .sequence = call->sequence,
                                 .size = call->communicator.size,
                                 .rank = call->communicator.rank,
                                 .partition = partitions.own,
                                 .kind = call->operation,
                                 .flow = call->flow,
                                 .is_root = call->root == operation->transfer.rank,
                                 .is_blocking = operation->transfer.flags & REQUEST_BLOCKING,
                                 .sends = call->sent,
                                 .receives = call->received,
                                 .is_large = call->sent >= UNBUFFERED_BYTES};
    uint32_t partition = (member.communicator + member.sequence) % partitions.count;

    operation->transfer.collective = call->operation;
    pool_give(&matching->members, operation->member);
    if (partition == partitions.own)
        take_member(matching, &member);
    else
        SEND_PACKET(partition, PACKET_MEMBER, member);
}

void collectives_take(struct matching *matching, enum packet_kind kind, struct packets *received)
{
    if (kind == PACKET_MEMBER)
        take_member(matching, NEXT_PACKET(received, struct participant));
    else
        take_outcome(matching, NEXT_PACKET(received, struct outcome_packet));
}

void collectives_sweep(struct matching *matching, bool all)
{
    struct lists open = {0};

    EACH_LIST (entry, &matching->open_collectives) {
        if (all || is_complete(matching, entry))
            end_collective(matching, entry->first);
        else
            *list_add(&open, entry->key) = *entry;
    }
    free(matching->open_collectives.entries);
    matching->open_collectives = open;
}
