#include "analysis/waits.h"

#include "analysis/pass.h"

static struct waits *waits_of(struct exchange *exchange, uint32_t process)
{
    return &exchange->waits.items[process - exchange->trace->partition.first_process];
}

HOT void add_traffic(struct exchange *exchange, struct traffic more)
{
    struct list *entry = list_add(&exchange->pairs, (struct list_key){more.sender, more.receiver});

    if (RARELY(!entry->first))
        *(struct traffic *)(entry->first = pool_take(&exchange->pool, sizeof more)) =
            (struct traffic){.sender = more.sender, .receiver = more.receiver};
    struct traffic *pair = entry->first;
    pair->messages += more.messages;
    pair->bytes += more.bytes;
    pair->unmatched += more.unmatched;
}

static void add_edge(void *context, const struct edge *edge)
{
    struct exchange *exchange = context;
    const struct transfer *transfer = &edge->transfer;

    if (edge->lost > 0 || (edge->lacks_partner && is_known(edge->end))) {
        struct waits *waits =
            waits_of(exchange, exchange->trace->threads.items[thread_of(edge->end)].process);
        waits->ns[edge->cause] += (uint64_t)edge->lost; /* it may wrap, but not overflow */
        waits->is_partial[edge->cause] |= edge->lacks_partner;
    }
    if (transfer->kind == OPERATION_SEND)
        add_traffic(exchange, (struct traffic){transfer->rank, transfer->peer, 1, transfer->bytes,
                                               edge->lacks_partner});
    else if (transfer->kind == OPERATION_RECEIVE && edge->lacks_partner && is_known(edge->end))
        add_traffic(exchange,
                    (struct traffic){transfer->peer, transfer->rank, 1, transfer->bytes, 1});
}

static void add_gap(void *exchange, uint32_t process, enum gap gap)
{
    struct waits *waits = waits_of(exchange, process);

    for (int cause = 0; cause < WAIT_MPI_CAUSES; cause++)
        waits->is_partial[cause] |= gap != GAP_COLLECTIVES || cause == WAIT_COLLECTIVE;
    waits->is_thinned |= gap == GAP_THINNING;
}

static void restart(void *context)
{
    struct exchange *exchange = context;

    exchange_free(exchange);
    *exchange = (struct exchange){.trace = exchange->trace};
    if (exchange->trace->partition.processes)
        AT(&exchange->waits, exchange->trace->partition.processes - 1);
}

struct edge_consumer exchange_consumer(struct exchange *exchange)
{
    restart(exchange);
    return (struct edge_consumer){exchange, restart, add_edge, .gap = add_gap};
}

static int by_ranks(const void *left, const void *right)
{
    const struct traffic *a = left, *b = right;

    return a->sender != b->sender ? COMPARE(a->sender, b->sender)
                                  : COMPARE(a->receiver, b->receiver);
}

/* A summary has no messages, but what each thread has sent. */
static void add_tallies(struct exchange *exchange, const struct trace *trace)
{
    for (uint32_t i = trace->partition.first_thread;
         i < trace->partition.first_thread + trace->partition.threads; i++)
        EACH (sent, &trace->threads.items[i].traffic)
            add_traffic(exchange, (struct traffic){process_of_thread(trace, i)->header.rank,
                                                   sent->peer, sent->messages, sent->bytes, 0});
}

void exchange_collect(struct exchange *exchange)
{
    struct traffic more;

    add_tallies(exchange, exchange->trace);
    PARTITIONS_COLLECT(&exchange->waits);
    EACH_LIST (entry, &exchange->pairs)
        if (!is_root())
            SEND_TO(ROOT, *(struct traffic *)entry->first);
    for (struct packets received = partitions_exchange(NULL); TAKE(&received, &more);)
        add_traffic(exchange, more);
    EACH_LIST (entry, &exchange->pairs)
        *PUSH(&exchange->traffic) = *(struct traffic *)entry->first;
    SORT(&exchange->traffic, by_ranks);
}

void exchange_free(struct exchange *exchange)
{
    free(exchange->waits.items);
    free(exchange->traffic.items);
    free(exchange->pairs.entries);
    pool_free(&exchange->pool);
}
