#include "analysis/compensate/mpi_effects.h"

#include "analysis/pass.h"

/* A transfer is taken to be as quick as this percentile of those that were seen. The slower ones
 * include the cost of recording, and the other requests of their call. */
#define QUICK_PERCENTILE 10

static int size_class(uint64_t bytes)
{
    return bytes ? 64 - __builtin_clzll(bytes) : 0;
}

static void put(struct mpi_effects *effects, struct point point, struct mpi_effect effect)
{
    *(struct mpi_effect *)store_write(effects->store, thread_of(point), number_of(point)) = effect;
}

/* A send that needs no receive may still need its receiver to run, as when its queue is full. So
 * one that has lasted until a stall of the receiver was over is taken to have waited for that. */
static bool was_blocked(const struct edge *edge)
{
    double until = edge->receiver_stall.until;

    return edge->transfer.kind == OPERATION_SEND && !edge->is_bound && is_known(edge->end) &&
           !(edge->transfer.flags & SEND_BUFFERED) && edge->since < until &&
           until <= edge->end.time;
}

static void add_edge(void *context, const struct edge *edge)
{
    struct mpi_effects *effects = context;
    bool probes = edge->transfer.kind == OPERATION_PROBE;
    bool receives = probes || (edge->transfer.kind == OPERATION_RECEIVE && !edge->was_probed);
    int size = probes ? 0 : size_class(edge->transfer.bytes); /* a probe needs only the envelope */

    if (is_known(edge->poll))
        put(effects, edge->poll,
            (struct mpi_effect){EFFECT_POLLS, .from = edge->polled_from,
                                .until = edge->polled_until});
    if (RARELY(was_blocked(edge)))
        put(effects, edge->end,
            (struct mpi_effect){EFFECT_BLOCKED,
                                .from = fmax(edge->receiver_stall.from, edge->since),
                                .until = edge->receiver_stall.until});
    if (!edge->is_bound)
        return;
    put(effects, edge->end,
        (struct mpi_effect){.kind = receives ? EFFECT_RECEIVES : EFFECT_WAITS,
                            .size_class = size,
                            .partition = edge->wait_group.partition,
                            .wait_group = edge->wait_group.key,
                            .partner = edge->partner.time});
    /* Only a receiver that was waiting shows how long a transfer takes. */
    if (receives && edge->since <= edge->partner.time)
        histogram_add(&effects->seen_transfers[size],
                      (int64_t)(edge->end.time - edge->partner.time));
}

static void add_arrival(void *effects, const struct arrival *arrival)
{
    put(effects, arrival->point,
        (struct mpi_effect){
            EFFECT_ARRIVES, .opens_next = arrival->opens_next,
            .partition = arrival->wait_group.partition, .wait_group = arrival->wait_group.key,
            .arrivals_needed = arrival->arrivals_needed, .waiters = arrival->waiters});
}

static void add_gap(void *context, uint32_t process, enum gap gap)
{
    struct mpi_effects *effects = context;

    if (gap == GAP_COLLECTIVES)
        effects->misses_waits[process] = true;
}

static void restart(void *context)
{
    struct mpi_effects *effects = context;

    mpi_effects_free(effects);
    effects->store =
        store_open(sizeof(struct mpi_effect), effects->trace->partition.threads, effects->folder);
    effects->misses_waits = NEW(bool, effects->trace->processes.count);
}

struct edge_consumer mpi_effects_consumer(struct mpi_effects *effects)
{
    restart(effects);
    return (struct edge_consumer){.context = effects,
                                  .restart = restart,
                                  .edge = add_edge,
                                  .arrival = add_arrival,
                                  .gap = add_gap};
}

void mpi_effects_find_transfers(struct mpi_effects *effects)
{
    double transfer = INFINITY;

    for (int i = 0; i < SIZE_CLASSES; i++) {
        histogram_send(&effects->seen_transfers[i], EVERY_PARTITION);
        histogram_free(&effects->seen_transfers[i]);
    }
    struct packets received = partitions_exchange(NULL);
    for (uint32_t i = 0; i < partitions.count * SIZE_CLASSES; i++)
        histogram_take(&effects->seen_transfers[i % SIZE_CLASSES], &received);
    /* A size that was never waited for takes the time of the next larger one that was. */
    for (int i = SIZE_CLASSES; i-- > 0;) {
        double quick = histogram_percentile(&effects->seen_transfers[i], QUICK_PERCENTILE);
        if (!isnan(quick))
            transfer = quick;
        effects->transfers[i] = transfer;
    }
}

void mpi_effects_free(struct mpi_effects *effects)
{
    for (int i = 0; i < SIZE_CLASSES; i++)
        histogram_free(&effects->seen_transfers[i]);
    store_close(effects->store);
    effects->store = NULL;
    free(effects->misses_waits);
    effects->misses_waits = NULL;
}
