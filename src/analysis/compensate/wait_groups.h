/* The engine's wait groups. Each holds the latest moved time of its arrivals, until all its waiters
 * have passed. What concerns a wait group of another partition goes there as a packet. */
#pragma once

#include "analysis/compensate/engine.h"
#include "analysis/lists.h"
#include "analysis/partitions/partitions.h"
#include "analysis/pool.h"

enum {
    WAIT_GROUP_TABLES = 1 << 14
};

struct waiter {
    uint32_t partition, actor;
    uint64_t turn; /* tells one wait of the actor from another */
};

/* The caller sets the first three, and the rest to zero. */
struct wait_groups {
    void *context;
    void (*wake)(void *context, struct waiter waiter, double moved);
    struct lists *tables; /* GATE_TABLES from NEW, so that those of one owner lie together */
    struct pool wait_groups, waiters;
};

void wait_groups_arrive(struct wait_groups *wait_groups, const struct tie *tie, double moved);

/* Whether the wait group is open. If not, the waiter will be woken. */
bool wait_groups_pass(struct wait_groups *wait_groups, const struct tie *tie, struct waiter waiter,
                      double *moved);

/* These two are for a wait group of this partition. The first gives -INFINITY if nobody has
 * arrived. */
double wait_groups_latest(const struct wait_groups *wait_groups, uint64_t key);
void wait_groups_remove(struct wait_groups *wait_groups, uint64_t key);

void wait_groups_take_packets(struct wait_groups *wait_groups, struct packets received);
void wait_groups_free(struct wait_groups *wait_groups);
