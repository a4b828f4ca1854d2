#include "analysis/compensate/notes.h"

#include "analysis/pass.h"

/* The slower transfers include probes, and the other requests of their call. */
#define QUICK_PERCENTILE 10

static int size_class(uint64_t bytes)
{
    return bytes ? 64 - __builtin_clzll(bytes) : 0;
}

static void put(struct notes *notes, struct point point, struct note note)
{
    *(struct note *)store_write(notes->store, thread_of(point), number_of(point)) = note;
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
    struct notes *notes = context;
    bool probes = edge->transfer.kind == OPERATION_PROBE,
         receives = probes || (edge->transfer.kind == OPERATION_RECEIVE && !edge->was_probed);
    int size = probes ? 0 : size_class(edge->transfer.bytes); /* a probe needs only the envelope */

    if (is_known(edge->poll))
        put(notes, edge->poll,
            (struct note){NOTE_POLLS, .from = edge->polled_from, .until = edge->polled_until});
    if (RARELY(was_blocked(edge)))
        put(notes, edge->end,
            (struct note){NOTE_BLOCKED, .from = fmax(edge->receiver_stall.from, edge->since),
                          .until = edge->receiver_stall.until});
    if (!edge->is_bound)
        return;
    put(notes, edge->end,
        (struct note){receives ? NOTE_RECEIVES : NOTE_WAITS, size,
                      .partition = edge->wait_group.partition, .wait_group = edge->wait_group.key,
                      .partner = edge->partner.time});
    /* Only a receiver that was waiting shows how long a transfer takes. */
    if (receives && edge->since <= edge->partner.time)
        histogram_add(&notes->seen[size], (int64_t)(edge->end.time - edge->partner.time));
}

static void add_arrival(void *notes, const struct arrival *arrival)
{
    put(notes, arrival->point,
        (struct note){NOTE_ARRIVES, .opens_next = arrival->opens_next,
                      .partition = arrival->wait_group.partition,
                      .wait_group = arrival->wait_group.key, .crowd = arrival->crowd,
                      .waiters = arrival->waiters});
}

static void add_gap(void *notes, uint32_t process, enum gap gap)
{
    ((struct notes *)notes)->misses_waits[process] |= gap == GAP_COLLECTIVES;
}

static void restart(void *context)
{
    struct notes *notes = context;

    notes_free(notes);
    notes->store = store_open(sizeof(struct note), notes->trace->partition.threads, notes->folder);
    notes->misses_waits = NEW(bool, notes->trace->processes.count);
}

struct edge_consumer notes_consumer(struct notes *notes)
{
    restart(notes);
    return (struct edge_consumer){notes, restart, add_edge, .arrival = add_arrival, .gap = add_gap};
}

void notes_find_transfers(struct notes *notes)
{
    double larger = INFINITY;

    for (int i = 0; i < SIZE_CLASSES; i++) {
        histogram_send(&notes->seen[i], EVERY_PARTITION);
        histogram_free(&notes->seen[i]);
    }
    struct packets received = partitions_exchange(NULL);
    for (uint32_t i = 0; i < partitions.count * SIZE_CLASSES; i++)
        histogram_take(&notes->seen[i % SIZE_CLASSES], &received);
    for (int i = SIZE_CLASSES; i-- > 0;) {
        double quick = histogram_percentile(&notes->seen[i], QUICK_PERCENTILE);
        notes->transfers[i] = larger = isnan(quick) ? larger : quick;
    }
}

void notes_free(struct notes *notes)
{
    for (int i = 0; i < SIZE_CLASSES; i++)
        histogram_free(&notes->seen[i]);
    store_close(notes->store);
    notes->store = NULL;
    free(notes->misses_waits);
    notes->misses_waits = NULL;
}
