/* The engine's wait groups. Each keeps the latest moved time of its arrivals. It opens when all of
 * them have come, and is removed when all its waiters have passed. What concerns a wait group of
 * another partition is sent there as a packet.
 *
 * Ownership: wait_groups_free releases all, also the wait groups that never opened.
 * Threads: one in each partition. */
#pragma once

#include "analysis/compensate/engine.h"
#include "analysis/lists.h"
#include "analysis/partitions/partitions.h"
#include "analysis/pool.h"

struct waiter {
    uint32_t partition, process;
    uint64_t wait_number; /* tells one wait of the process from another */
};

/* `moved` is the time of the wait group's latest arrival. */
typedef void wake_function(void *context, struct waiter waiter, double moved);

struct wait_groups {
    void *context;
    wake_function *wake;
    struct lists *tables; /* key -> wait group */
    struct pool group_pool, waiter_pool;
};

struct wait_groups wait_groups_open(wake_function *wake, void *context);

void wait_groups_arrive(struct wait_groups *groups, const struct wait_action *action, double moved);

/* If the wait group is open, sets `moved` and returns true. If not, the waiter will be woken. */
bool wait_groups_pass(struct wait_groups *groups, const struct wait_action *action,
                      struct waiter waiter, double *moved);

/* These two are for a wait group of this partition. The first gives -INFINITY if nobody has
 * arrived. */
double wait_groups_latest(const struct wait_groups *groups, uint64_t key);
void wait_groups_remove(struct wait_groups *groups, uint64_t key);

/* For what an exchange between the partitions has brought. */
void wait_groups_take_packets(struct wait_groups *groups, struct packets received);
void wait_groups_free(struct wait_groups *groups);
