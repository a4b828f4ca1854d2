/* The engine's gates. Each holds the latest moved time of its arrivals, until all its waiters have
 * passed. What concerns a gate of another share goes there as a letter. */
#pragma once

#include "analysis/compensate/engine.h"
#include "analysis/lists.h"
#include "analysis/pool.h"
#include "analysis/shares/shares.h"

enum {
    GATE_TABLES = 1 << 14
};

struct waiter {
    uint32_t share, actor;
    uint64_t turn; /* tells one wait of the actor from another */
};

/* The caller sets the first three, and the rest to zero. */
struct gates {
    void *context;
    void (*wake)(void *context, struct waiter waiter, double moved);
    struct lists *tables; /* GATE_TABLES from NEW, so that those of one owner lie together */
    struct pool gates, waiters;
};

void gates_arrive(struct gates *gates, const struct tie *tie, double moved);

/* Whether the gate is open. If not, the waiter will be woken. */
bool gates_pass(struct gates *gates, const struct tie *tie, struct waiter waiter, double *moved);

/* These two are for a gate of this share. The first gives -INFINITY if nobody has arrived. */
double gates_latest(const struct gates *gates, uint64_t key);
void gates_remove(struct gates *gates, uint64_t key);

void gates_take_mail(struct gates *gates, struct mail mail);
void gates_free(struct gates *gates);
