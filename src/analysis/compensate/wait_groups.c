#include "analysis/compensate/wait_groups.h"

struct waiting {
    struct waiting *next;
    struct waiter waiter;
};

struct wait_group {
    double moved;
    uint32_t arrivals, departures;
    uint32_t crowd, waiters; /* 0 until an arrival has told them */
    bool opens_next;
    struct waiting *waiting;
};

struct packet {
    enum {
        ARRIVES,
        WAITS,
        OPENS
    } kind;
    struct tie tie;
    struct waiter waiter;
    double moved;
};

HOT struct lists *table_for(const struct wait_groups *wait_groups, uint64_t key)
{
    return &wait_groups->tables[wait_group_owner(key) % WAIT_GROUP_TABLES];
}

HOT struct list *wait_group_at(struct wait_groups *wait_groups, uint64_t key)
{
    struct list *entry = list_add(table_for(wait_groups, key), (struct list_key){key, 0});

    if (!entry->first)
        *(struct wait_group *)(entry->first = pool_take(&wait_groups->wait_groups,
                                                        sizeof(struct wait_group))) =
            (struct wait_group){.moved = -INFINITY};
    return entry;
}

HOT void remove_wait_group(struct wait_groups *wait_groups, struct list *entry)
{
    pool_give(&wait_groups->wait_groups, entry->first);
    list_remove(table_for(wait_groups, entry->key.a), entry);
}

HOT bool is_open(const struct wait_group *wait_group)
{
    return wait_group->crowd && wait_group->arrivals >= wait_group->crowd;
}

static void wake(struct wait_groups *wait_groups, struct waiter waiter, double moved)
{
    if (waiter.partition == partitions.own)
        wait_groups->wake(wait_groups->context, waiter, moved);
    else
        SEND_TO(waiter.partition, (struct packet){OPENS, .waiter = waiter, .moved = moved});
}

static void open_wait_group(struct wait_groups *wait_groups, struct list *entry)
{
    struct wait_group *wait_group = entry->first;

    for (struct waiting *waiting; (waiting = wait_group->waiting); wait_group->departures++) {
        wait_group->waiting = waiting->next;
        wake(wait_groups, waiting->waiter, wait_group->moved);
        pool_give(&wait_groups->waiters, waiting);
    }
    if (wait_group->departures >= wait_group->waiters)
        remove_wait_group(wait_groups, entry);
}

void wait_groups_arrive(struct wait_groups *wait_groups, const struct tie *tie, double moved)
{
    if (tie->partition != partitions.own)
        return SEND_TO(tie->partition, (struct packet){ARRIVES, *tie, .moved = moved});
    uint64_t key = tie->wait_group;
    struct list *entry = wait_group_at(wait_groups, key);
    struct wait_group *wait_group = entry->first;

    wait_group->crowd = tie->crowd;
    wait_group->waiters = tie->waiters;
    wait_group->opens_next = tie->kind == TIE_ARRIVES_AND_PASSES_ON;
    for (;; entry = wait_group_at(wait_groups, key = next_wait_group_key(key)),
            wait_group = entry->first) {
        moved = wait_group->moved = greatest(wait_group->moved, moved);
        wait_group->arrivals++;
        if (!is_open(wait_group))
            return;
        bool opens_next = wait_group->opens_next;
        open_wait_group(wait_groups, entry);
        if (!opens_next)
            return;
    }
}

bool wait_groups_pass(struct wait_groups *wait_groups, const struct tie *tie, struct waiter waiter,
                      double *moved)
{
    if (tie->partition != partitions.own) {
        SEND_TO(tie->partition, (struct packet){WAITS, *tie, .waiter = waiter});
        return false;
    }
    struct list *entry = wait_group_at(wait_groups, tie->wait_group);
    struct wait_group *wait_group = entry->first;

    if (is_open(wait_group)) {
        *moved = wait_group->moved;
        if (++wait_group->departures >= wait_group->waiters)
            remove_wait_group(wait_groups, entry);
        return true;
    }
    struct waiting *waiting = pool_take(&wait_groups->waiters, sizeof *waiting);
    *waiting = (struct waiting){wait_group->waiting, waiter};
    wait_group->waiting = waiting;
    return false;
}

double wait_groups_latest(const struct wait_groups *wait_groups, uint64_t key)
{
    const struct list *entry = list_find(table_for(wait_groups, key), (struct list_key){key, 0});

    return entry ? ((const struct wait_group *)entry->first)->moved : -INFINITY;
}

void wait_groups_remove(struct wait_groups *wait_groups, uint64_t key)
{
    struct list *entry = list_find(table_for(wait_groups, key), (struct list_key){key, 0});

    if (entry)
        remove_wait_group(wait_groups, entry);
}

void wait_groups_take_packets(struct wait_groups *wait_groups, struct packets received)
{
    double moved;

    for (const struct packet *packet; (packet = packets_take(&received, sizeof *packet));) {
        if (packet->kind == ARRIVES)
            wait_groups_arrive(wait_groups, &packet->tie, packet->moved);
        else if (packet->kind == OPENS)
            wake(wait_groups, packet->waiter, packet->moved);
        else if (wait_groups_pass(wait_groups, &packet->tie, packet->waiter, &moved))
            wake(wait_groups, packet->waiter, moved);
    }
}

void wait_groups_free(struct wait_groups *wait_groups)
{
    for (size_t i = 0; i < WAIT_GROUP_TABLES; i++)
        free(wait_groups->tables[i].entries);
    free(wait_groups->tables);
    pool_free(&wait_groups->wait_groups);
    pool_free(&wait_groups->waiters);
}
