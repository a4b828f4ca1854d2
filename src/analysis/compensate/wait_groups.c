#include "analysis/compensate/wait_groups.h"

#include <assert.h>

enum {
    /* The key's owner picks the table, so that the wait groups of one thread lie together in the
     * cache. */
    WAIT_GROUP_TABLES = 1 << 14
};

struct queued_waiter {
    struct queued_waiter *next;
    struct waiter waiter;
};

struct wait_group {
    double moved; /* of its latest arrival */
    uint32_t arrivals, departures;
    uint32_t arrivals_needed, waiters; /* 0 until an arrival has told them */
    bool opens_next;
    struct queued_waiter *queued;
};

struct wait_group_packet {
    enum {
        PACKET_ARRIVES,
        PACKET_WAITS,
        PACKET_OPENS
    } kind;
    struct wait_action action;
    struct waiter waiter;
    double moved;
};

struct wait_groups wait_groups_open(wake_function *wake, void *context)
{
    return (struct wait_groups){
        .context = context, .wake = wake, .tables = NEW(struct lists, WAIT_GROUP_TABLES)};
}

HOT struct lists *table_for(const struct wait_groups *groups, uint64_t key)
{
    return &groups->tables[wait_group_owner(key) % WAIT_GROUP_TABLES];
}

/* Makes it if it is new. The entry's `first` is the wait group. */
HOT struct list *wait_group_at(struct wait_groups *groups, uint64_t key)
{
    struct list *entry = list_add(table_for(groups, key), (struct list_key){key, 0});

    if (!entry->first) {
        struct wait_group *group = pool_take(&groups->group_pool, sizeof *group);
        *group = (struct wait_group){.moved = -INFINITY};
        entry->first = group;
    }
    return entry;
}

HOT void remove_wait_group(struct wait_groups *groups, struct list *entry)
{
    pool_give(&groups->group_pool, entry->first);
    list_remove(table_for(groups, entry->key.a), entry);
}

HOT bool is_open(const struct wait_group *group)
{
    return group->arrivals_needed && group->arrivals >= group->arrivals_needed;
}

static void wake_waiter(struct wait_groups *groups, struct waiter waiter, double moved)
{
    if (waiter.partition == partitions.own)
        groups->wake(groups->context, waiter, moved);
    else
        SEND_TO(waiter.partition,
                (struct wait_group_packet){PACKET_OPENS, .waiter = waiter, .moved = moved});
}

static void open_wait_group(struct wait_groups *groups, struct list *entry)
{
    struct wait_group *group = entry->first;

    assert(is_open(group));
    while (group->queued) {
        struct queued_waiter *queued = group->queued;
        group->queued = queued->next;
        group->departures++;
        wake_waiter(groups, queued->waiter, group->moved);
        pool_give(&groups->waiter_pool, queued);
    }
    if (group->departures >= group->waiters)
        remove_wait_group(groups, entry);
}

void wait_groups_arrive(struct wait_groups *groups, const struct wait_action *action, double moved)
{
    if (action->partition != partitions.own) {
        SEND_TO(action->partition,
                (struct wait_group_packet){PACKET_ARRIVES, *action, .moved = moved});
        return;
    }
    uint64_t key = action->wait_group;
    struct list *entry = wait_group_at(groups, key);
    struct wait_group *group = entry->first;

    group->arrivals_needed = action->arrivals_needed;
    group->waiters = action->waiters;
    group->opens_next = action->kind == ACTION_ARRIVES_AND_PASSES_ON;
    /* A wait group that opens may be the arrival that opens the next, and so on. */
    for (;;) {
        moved = greatest(group->moved, moved);
        group->moved = moved;
        group->arrivals++;
        if (!is_open(group))
            return;
        bool opens_next = group->opens_next;
        open_wait_group(groups, entry); /* which may remove it */
        if (!opens_next)
            return;
        key = next_wait_group_key(key);
        entry = wait_group_at(groups, key);
        group = entry->first;
    }
}

bool wait_groups_pass(struct wait_groups *groups, const struct wait_action *action,
                      struct waiter waiter, double *moved)
{
    if (action->partition != partitions.own) {
        SEND_TO(action->partition,
                (struct wait_group_packet){PACKET_WAITS, *action, .waiter = waiter});
        return false;
    }
    struct list *entry = wait_group_at(groups, action->wait_group);
    struct wait_group *group = entry->first;

    if (is_open(group)) {
        *moved = group->moved;
        if (++group->departures >= group->waiters)
            remove_wait_group(groups, entry);
        return true;
    }
    struct queued_waiter *queued = pool_take(&groups->waiter_pool, sizeof *queued);
    *queued = (struct queued_waiter){group->queued, waiter};
    group->queued = queued;
    return false;
}

double wait_groups_latest(const struct wait_groups *groups, uint64_t key)
{
    const struct list *entry = list_find(table_for(groups, key), (struct list_key){key, 0});

    if (!entry)
        return -INFINITY;
    const struct wait_group *group = entry->first;
    return group->moved;
}

void wait_groups_remove(struct wait_groups *groups, uint64_t key)
{
    struct list *entry = list_find(table_for(groups, key), (struct list_key){key, 0});

    if (entry)
        remove_wait_group(groups, entry);
}

void wait_groups_take_packets(struct wait_groups *groups, struct packets received)
{
    double moved;

    for (const struct wait_group_packet *packet;
         (packet = packets_take(&received, sizeof *packet));) {
        if (packet->kind == PACKET_ARRIVES)
            wait_groups_arrive(groups, &packet->action, packet->moved);
        else if (packet->kind == PACKET_OPENS)
            wake_waiter(groups, packet->waiter, packet->moved);
        else if (wait_groups_pass(groups, &packet->action, packet->waiter, &moved))
            wake_waiter(groups, packet->waiter, moved);
    }
}

void wait_groups_free(struct wait_groups *groups)
{
    for (size_t i = 0; i < WAIT_GROUP_TABLES; i++)
        free(groups->tables[i].entries);
    free(groups->tables);
    pool_free(&groups->group_pool);
    pool_free(&groups->waiter_pool);
}
