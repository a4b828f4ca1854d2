#include "analysis/waits.h"

#include <assert.h>

#include "analysis/pass.h"

static struct waits *waits_of(struct exchange *exchange, uint32_t process)
{
    uint32_t index = process - exchange->trace->partition.first_process;

    assert(index < exchange->waits.count);
    return &exchange->waits.items[index];
}

HOT void add_traffic(struct exchange *exchange, struct traffic more)
{
    struct list *entry = list_add(&exchange->pairs, (struct list_key){more.sender, more.receiver});
    struct traffic *pair = entry->first;

    if (RARELY(!pair)) {
        pair = pool_take(&exchange->pool, sizeof *pair);
        *pair = (struct traffic){.sender = more.sender, .receiver = more.receiver};
        entry->first = pair;
    }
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
    /* A message is counted at its send, unless only its receive is in the trace. */
    if (transfer->kind == OPERATION_SEND)
        add_traffic(exchange, (struct traffic){.sender = transfer->rank,
                                               .receiver = transfer->peer,
                                               .messages = 1,
                                               .bytes = transfer->bytes,
                                               .unmatched = edge->lacks_partner});
    else if (transfer->kind == OPERATION_RECEIVE && edge->lacks_partner && is_known(edge->end))
        add_traffic(exchange, (struct traffic){.sender = transfer->peer,
                                               .receiver = transfer->rank,
                                               .messages = 1,
                                               .bytes = transfer->bytes,
                                               .unmatched = 1});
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
    GROW(&exchange->waits, exchange->trace->partition.processes);
}

struct edge_consumer exchange_consumer(struct exchange *exchange)
{
    restart(exchange);
    return (struct edge_consumer){
        .context = exchange, .restart = restart, .edge = add_edge, .gap = add_gap};
}

static int by_ranks(const void *left, const void *right)
{
    const struct traffic *a = left, *b = right;

    if (a->sender != b->sender)
        return COMPARE(a->sender, b->sender);
    return COMPARE(a->receiver, b->receiver);
}

/* A summary has no messages, but what each thread has sent. */
static void add_tallies(struct exchange *exchange, const struct trace *trace)
{
    for (uint32_t i = trace->partition.first_thread;
         i < trace->partition.first_thread + trace->partition.threads; i++)
        EACH (sent, &trace->threads.items[i].traffic)
            add_traffic(exchange,
                        (struct traffic){.sender = process_of_thread(trace, i)->header.rank,
                                         .receiver = sent->peer,
                                         .messages = sent->messages,
                                         .bytes = sent->bytes});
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
