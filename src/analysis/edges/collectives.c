/* Brings the members of a collective together. The partitions take turns at that, by its sequence.
 */
#include "analysis/edges/matching.h"

struct member {
    struct operation *operation; /* in its own partition */
    struct point start, end;
    uint64_t communicator;
    uint32_t sequence, size, rank, partition;
    uint8_t kind, flow;
    bool is_root, is_blocking, sends, receives, is_large;
    bool is_bound;
    uint32_t follows; /* this many of the givers */
};

struct met_packet {
    struct operation *operation;
    const struct operation *soon, *later; /* to prefetch, since they have left the cache by now */
    struct point partner;
    struct wait_group_name wait_group;
    uint32_t root;
    bool lacks_partner, is_bound;
};

struct meeting {
    ARRAY(struct member) members;
};

/* A member whose start others may need. */
struct giver {
    const struct member *member;
    const struct member *latest; /* of the givers up to this one */
    uint32_t waiters;            /* that follow exactly these */
    uint64_t wait_group;         /* at which they do */
};

typedef ARRAY(struct giver) givers;

static bool gives(const struct member *member)
{
    return member->flow != FLOW_NONE && (member->flow != FLOW_ONE_TO_ALL || member->is_root);
}

static bool takes(const struct member *member)
{
    return is_known(member->end) && member->flow != FLOW_NONE &&
           (member->flow != FLOW_ALL_TO_ONE || member->is_root) &&
           (member->flow != FLOW_ONE_TO_ALL || !member->is_root);
}

/* Members that have nothing to exchange need not wait for each other. */
static bool must_wait(const struct member *taker, const struct member *giver)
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

static int compare_starts(const struct member *a, const struct member *b)
{
    return a->start.time != b->start.time ? COMPARE(a->start.time, b->start.time)
                                          : COMPARE(thread_of(a->start), thread_of(b->start));
}

static int by_start(const void *left, const void *right)
{
    return compare_starts(((const struct giver *)left)->member,
                          ((const struct giver *)right)->member);
}

static int by_rank(const void *left, const void *right)
{
    const struct giver *a = left, *b = right;

    return a->member->rank != b->member->rank ? COMPARE(a->member->rank, b->member->rank)
                                              : by_start(a, b);
}

static void find_latest(givers *list)
{
    EACH (giver, list)
        giver->latest = giver > list->items && compare_starts(giver[-1].latest, giver->member) > 0
                            ? giver[-1].latest
                            : giver->member;
}

/* They are in an order in which each taker follows the first few. Mostly all follow all, and then
 * any order will do. */
static givers list_givers(const struct meeting *meeting, bool is_prefix,
                          const struct member *first_out)
{
    givers list = {0};

    EACH (member, &meeting->members)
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
static uint32_t count_needed(const givers *list, const struct member *taker, bool is_prefix)
{
    uint32_t low = 0, high = list->count;

    while (is_prefix && low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (list->items[middle].member->rank < taker->rank)
            low = middle + 1;
        else
            high = middle;
    }
    return high;
}

/* A member that has left before one of them came has not needed that one, unless the clocks are
 * wrong. */
static void follow_givers(givers *list, struct member *taker, bool is_prefix)
{
    uint32_t low = 0, high = taker->follows = count_needed(list, taker, is_prefix);

    if (!high)
        return;
    const struct member *latest = list->items[high - 1].latest;
    if (latest->start.time > taker->end.time && must_wait(taker, latest))
        return;
    while (latest->start.time > taker->end.time && low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (list->items[middle].latest->start.time <= taker->end.time)
            low = middle + 1;
        else
            high = middle;
    }
    taker->follows = high;
    taker->is_bound = high;
    if (high)
        list->items[high - 1].waiters++;
}

/* A wait group stands after each giver that is the last for someone, and opens the next wait group.
 */
static void name_wait_groups(struct matching *matching, givers *list)
{
    size_t first = 0, needed = list->count;

    while (needed && !list->items[needed - 1].waiters)
        needed--;
    for (size_t last = 0; last < needed; last++) {
        if (!list->items[last].waiters)
            continue;
        struct arrival arrival = {
            .wait_group = {wait_group_key(WAIT_GROUP_OF_COLLECTIVE, partitions.own,
                                          ++matching->wait_groups),
                           partitions.own},
            .crowd = last + 1 - first + (first > 0),
            .waiters = list->items[last].waiters,
            .opens_next = last + 1 < needed};
        list->items[last].wait_group = arrival.wait_group.key;
        for (; first <= last; first++) {
            arrival.point = list->items[first].member->start;
            give_arrival(matching, &arrival);
        }
    }
}

static void give_order(const struct matching *matching, const struct member *taker,
                       const struct member *giver)
{
    if (must_wait(taker, giver))
        matching->order->ordered(matching->order->context, giver->start, taker->end);
}

/* Each member is compared with one other, and the worst pair is added if it is out of order. */
static void give_orders(const struct matching *matching, const struct meeting *meeting,
                        const struct member *chosen, const givers *list,
                        const struct member *first_out)
{
    const struct member *latest = list->count ? list->items[list->count - 1].latest : NULL;

    EACH (member, &meeting->members) {
        give_order(matching, member, chosen);
        give_order(matching, chosen, member);
        if (chosen->is_blocking && chosen->flow == FLOW_ALL_TO_ALL && is_known(member->end) &&
            is_known(chosen->end))
            matching->order->together(matching->order->context, member->end, chosen->end);
    }
    if (latest && first_out && latest->start.time > first_out->end.time)
        give_order(matching, first_out, latest);
}

/* The root, or else the first. */
static const struct member *choose_member(const struct meeting *meeting)
{
    const struct member *chosen = must(meeting->members.items);

    EACH (member, &meeting->members)
        if (member->is_root != chosen->is_root
                ? member->is_root
                : thread_of(member->start) < thread_of(chosen->start))
            chosen = member;
    return chosen;
}

static const struct member *first_to_leave(const struct meeting *meeting)
{
    const struct member *first = NULL;

    EACH (member, &meeting->members)
        if (takes(member) && (!first || (member->end.time != first->end.time
                                             ? member->end.time < first->end.time
                                             : thread_of(member->end) < thread_of(first->end))))
            first = member;
    return first;
}

static double last_start(const struct meeting *meeting)
{
    double last = -INFINITY;

    EACH (member, &meeting->members)
        last = member->start.time > last ? member->start.time : last;
    return last;
}

/* One that only gives may have waited for those who take, but MPI does not tell for which. */
static bool hides_wait(const struct member *member, double last)
{
    return member->flow == FLOW_NONE ||
           (!member->follows && member->is_large && member->start.time < last);
}

static void take_met(struct matching *matching, const struct met_packet *packet)
{
    struct operation *operation = packet->operation;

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
static const struct operation *operation_after(const struct meeting *meeting,
                                               const struct member *member, size_t places)
{
    return member + places < meeting->members.items + meeting->members.count &&
                   member[places].partition == member->partition
               ? member[places].operation
               : NULL;
}

static void end_meeting(struct matching *matching, struct meeting *meeting)
{
    const struct member *chosen = choose_member(meeting), *first_out = first_to_leave(meeting);
    bool is_prefix = chosen->flow == FLOW_PREFIX, is_whole = meeting->members.count >= chosen->size;
    givers list = list_givers(meeting, is_prefix, first_out);
    double last = last_start(meeting);

    matching->counts.collectives++;
    matching->counts.incomplete += !is_whole;
    give_orders(matching, meeting, chosen, &list, first_out);
    EACH (member, &meeting->members)
        if (takes(member))
            follow_givers(&list, member, is_prefix);
    name_wait_groups(matching, &list);
    EACH (member, &meeting->members) {
        struct met_packet packet = {
            member->operation,
            operation_after(meeting, member, 4),
            operation_after(meeting, member, 8),
            .root = chosen->is_root
                        ? matching->trace->threads.items[thread_of(chosen->start)].process + 1
                        : 0,
            .lacks_partner = !is_whole || hides_wait(member, last),
            .is_bound = member->is_bound};
        if (member->follows && list.items) {
            packet.partner = list.items[member->follows - 1].latest->start;
            packet.wait_group = (struct wait_group_name){list.items[member->follows - 1].wait_group,
                                                         partitions.own};
        }
        if (member->partition == partitions.own)
            take_met(matching, &packet);
        else
            SEND_PACKET(member->partition, PACKET_MET, packet);
    }
    free(list.items);
    free(meeting->members.items);
    free(meeting);
}

static bool is_complete(const struct matching *matching, const struct list *entry)
{
    const struct meeting *meeting = entry->first;

    return meeting->members.count >= (matching->has_census ? census_members(matching, entry->key)
                                                           : meeting->members.items->size);
}

static void take_member(struct matching *matching, const struct member *member)
{
    struct list *entry =
        list_add(&matching->meetings, (struct list_key){member->communicator, member->sequence});
    struct meeting *meeting = entry->first = entry->first ? entry->first : NEW(struct meeting, 1);

    struct member *added = APPEND(&meeting->members);
    *added = *member;
    prefetched(added + 1, 2 * sizeof *added);
    if (!is_complete(matching, entry))
        return;
    list_remove(&matching->meetings, entry);
    end_meeting(matching, meeting);
}

void collective_join(struct matching *matching, struct operation *operation)
{
    const struct trace_collective *call = operation->member;
    struct member member = {.operation = operation,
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
                            .is_large = call->sent >= WAITS_BYTES};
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
        take_member(matching, NEXT_PACKET(received, struct member));
    else
        take_met(matching, NEXT_PACKET(received, struct met_packet));
}

void collectives_sweep(struct matching *matching, bool all)
{
    struct lists open = {0};

    EACH_LIST (entry, &matching->meetings) {
        if (all || is_complete(matching, entry))
            end_meeting(matching, entry->first);
        else
            *list_add(&open, entry->key) = *entry;
    }
    free(matching->meetings.entries);
    matching->meetings = open;
}
