#include "analysis/waits.h"

#include <assert.h>

#include "analysis/pass.h"

static struct waits *waits_of(struct mpi_sums *mpi_sums, uint32_t process)
{
    uint32_t index = process - mpi_sums->trace->partition.first_process;

    assert(index < mpi_sums->waits.count);
    return &mpi_sums->waits.items[index];
}

HOT void add_traffic(struct mpi_sums *mpi_sums, struct traffic more)
{
    struct list *entry = list_add(&mpi_sums->pairs, (struct list_key){more.sender, more.receiver});
    struct traffic *pair = entry->first;

    if (RARELY(!pair)) {
        pair = pool_take(&mpi_sums->pool, sizeof *pair);
        *pair = (struct traffic){.sender = more.sender, .receiver = more.receiver};
        entry->first = pair;
    }
    pair->messages += more.messages;
    pair->bytes += more.bytes;
    pair->unmatched += more.unmatched;
}

static void add_edge(void *context, const struct edge *edge)
{
    struct mpi_sums *mpi_sums = context;
    const struct transfer *transfer = &edge->transfer;

    if (edge->lost > 0 || (edge->lacks_partner && is_known(edge->end))) {
        struct waits *waits =
            waits_of(mpi_sums, mpi_sums->trace->threads.items[thread_of(edge->end)].process);
        waits->ns[edge->cause] += (uint64_t)edge->lost; /* it may wrap, but not overflow */
        waits->is_partial[edge->cause] |= edge->lacks_partner;
    }
    /* A message is counted at its send, unless only its receive is in the trace. */
    if (transfer->kind == OPERATION_SEND)
        add_traffic(mpi_sums, (struct traffic){.sender = transfer->rank,
                                               .receiver = transfer->peer,
                                               .messages = 1,
                                               .bytes = transfer->bytes,
                                               .unmatched = edge->lacks_partner});
    else if (transfer->kind == OPERATION_RECEIVE && edge->lacks_partner && is_known(edge->end))
        add_traffic(mpi_sums, (struct traffic){.sender = transfer->peer,
                                               .receiver = transfer->rank,
                                               .messages = 1,
                                               .bytes = transfer->bytes,
                                               .unmatched = 1});
}

static void add_gap(void *mpi_sums, uint32_t process, enum gap gap)
{
    struct waits *waits = waits_of(mpi_sums, process);

    for (int cause = 0; cause < WAIT_MPI_CAUSES; cause++)
        waits->is_partial[cause] |= gap != GAP_COLLECTIVES || cause == WAIT_COLLECTIVE;
    waits->is_thinned |= gap == GAP_THINNING;
}

static void restart(void *context)
{
    struct mpi_sums *mpi_sums = context;

    mpi_sums_free(mpi_sums);
    *mpi_sums = (struct mpi_sums){.trace = mpi_sums->trace};
    GROW(&mpi_sums->waits, mpi_sums->trace->partition.processes);
}

struct edge_consumer mpi_sums_consumer(struct mpi_sums *mpi_sums)
{
    restart(mpi_sums);
    return (struct edge_consumer){
        .context = mpi_sums, .restart = restart, .edge = add_edge, .gap = add_gap};
}

static int by_ranks(const void *left, const void *right)
{
    const struct traffic *a = left, *b = right;

    if (a->sender != b->sender)
        return COMPARE(a->sender, b->sender);
    return COMPARE(a->receiver, b->receiver);
}

/* A summary has no messages, but what each thread has sent. */
static void add_tallies(struct mpi_sums *mpi_sums, const struct trace *trace)
{
    for (uint32_t i = trace->partition.first_thread;
         i < trace->partition.first_thread + trace->partition.threads; i++)
        EACH (sent, &trace->threads.items[i].traffic)
            add_traffic(mpi_sums,
                        (struct traffic){.sender = process_of_thread(trace, i)->header.rank,
                                         .receiver = sent->peer,
                                         .messages = sent->messages,
                                         .bytes = sent->bytes});
}

void mpi_sums_collect(struct mpi_sums *mpi_sums)
{
    struct traffic more;

    add_tallies(mpi_sums, mpi_sums->trace);
    PARTITIONS_COLLECT(&mpi_sums->waits);
    EACH_LIST (entry, &mpi_sums->pairs)
        if (!is_root())
            SEND_TO(ROOT, *(struct traffic *)entry->first);
    for (struct packets received = partitions_exchange(NULL); TAKE(&received, &more);)
        add_traffic(mpi_sums, more);
    EACH_LIST (entry, &mpi_sums->pairs)
        *PUSH(&mpi_sums->traffic) = *(struct traffic *)entry->first;
    SORT(&mpi_sums->traffic, by_ranks);
}

void mpi_sums_free(struct mpi_sums *mpi_sums)
{
    free(mpi_sums->waits.items);
    free(mpi_sums->traffic.items);
    free(mpi_sums->pairs.entries);
    pool_free(&mpi_sums->pool);
}
