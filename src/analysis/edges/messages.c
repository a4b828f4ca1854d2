/* Reads the ranks side by side, a batch of events at a time. A rank with many operations that still
 * lack their partner is passed over until the partners have been read. So no rank gets far ahead of
 * the others, whatever their clocks say. */
#include "analysis/edges/messages.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/edges/matching.h"

enum {
    ROUND_EVENTS = 1 << 20, /* of one partition */
    BATCH_MIN = 512,
    BATCH_MAX = 2048,
    OPEN_COLLECTIVES_USUAL = 32
};

#define READ_TYPES                                                                                 \
    (REGION_TYPES | NUMBERED_TYPES | TRACE_TYPE(TRACE_PAUSED) | TRACE_TYPE(TRACE_GAP) |            \
     TRACE_TYPE(TRACE_STALL))

static bool is_call_of(const struct trace_name *name, const char *prefix)
{
    return name->kind == KIND_MPI && strncmp(name->text, prefix, strlen(prefix)) == 0;
}

bool messages_lack_edges(const struct trace_name *name)
{
    return is_call_of(name, "MPI_Neighbor_") || is_call_of(name, "MPI_Ineighbor_") ||
           is_call_of(name, "MPI_Win_") || is_call_of(name, "MPI_File_");
}

/* A file defines the name of a call when it is first made. */
static void note_calls(struct matching *matching, struct rank *rank)
{
    const struct trace *trace = matching->trace;

    EACH (index, &trace->processes.items[rank->process].names) {
        if (*index == TRACE_NO_NAME)
            continue;
        const struct trace_name *name = &trace->names.items[*index];
        rank->may_cancel |= is_call_of(name, "MPI_Cancel");
        if (messages_lack_edges(name))
            give_gap(matching, rank, GAP_COLLECTIVES);
    }
}

static bool was_switched(const struct trace_process *process)
{
    return trace_was_paused(process) || process->header.control & 1 << KIND_MPI;
}

static void add_rank(struct matching *matching, uint32_t index)
{
    const struct trace_process *process = &matching->trace->processes.items[index];
    struct rank *rank = PUSH(&matching->ranks);
    uint64_t types = READ_TYPES | (matching->consumer->needs_sites ? TRACE_TYPE(TRACE_CALLER) : 0);

    *rank = (struct rank){.process = index,
                          .first_thread = process->first_thread,
                          .salt = salt_of(process),
                          .endpoint = endpoint_of(matching, process),
                          .cursor = read_process(matching->trace, index, types, matching->clocks),
                          .callers = NEW(struct calling_thread, process->thread_count),
                          .is_thinned = process->header.flags & FILE_THINNED,
                          .may_pause = was_switched(process) || !process->header.control};
    rank->may_skip = rank->is_thinned || was_switched(process) || process->header.dropped;
    rank->has_one_thread = process->thread_count == 1;
    for (uint32_t i = 0; i < process->thread_count; i++) {
        rank->callers[i].name = TRACE_NO_NAME;
        rank->callers[i].site = TRACE_NO_NAME;
        rank->may_skip |= matching->trace->threads.items[process->first_thread + i].dropped > 0;
    }
    note_calls(matching, rank);
}

static void start_matching(struct matching *matching)
{
    const struct trace *trace = matching->trace;

    matching->is_call = NEW(bool, trace->names.count);
    matching->is_poll = NEW(bool, trace->names.count);
    for (size_t i = 0; i < trace->names.count; i++) {
        const struct trace_name *name = &trace->names.items[i];
        matching->is_call[i] = name->kind == KIND_MPI;
        matching->is_poll[i] = is_call_of(name, "MPI_Test") || is_call_of(name, "MPI_Iprobe") ||
                               is_call_of(name, "MPI_Improbe");
    }
    endpoints_find(matching);
    EACH_IN_PARTITION (i, trace)
        if (trace->processes.items[i].header.rank >= 0)
            add_rank(matching, i);
}

static void free_rank(const struct matching *matching, struct rank *rank)
{
    for (uint32_t i = 0; i < matching->trace->processes.items[rank->process].thread_count; i++)
        free(rank->callers[i].polls.runs.items);
    free(rank->callers);
    free(rank->requests.entries);
    free(rank->queued_sends.entries);
    free(rank->queued_receives.entries);
    free(rank->unsettled_wildcards.items);
    tare_map_free(&rank->skipped_sends);
    tare_map_free(&rank->skipped_receives);
}

static void free_matching(struct matching *matching)
{
    EACH (rank, &matching->ranks)
        free_rank(matching, rank);
    EACH (endpoint, &matching->endpoints)
        free(endpoint->channels.entries);
    free(matching->ranks.items);
    free(matching->endpoints.items);
    free(matching->open_collectives.entries);
    free(matching->member_counts.items);
    free(matching->is_call);
    free(matching->is_poll);
    tare_map_free(&matching->endpoint_numbers);
    pool_free(&matching->for_messages.operations);
    pool_free(&matching->for_messages.calls);
    pool_free(&matching->for_collectives.operations);
    pool_free(&matching->for_collectives.calls);
    pool_free(&matching->members);
}

/* Ranks that were no later than `released` a batch ago read on, whatever their backlog. After an
 * error, all end, so that the operations in flight are freed in the usual way. */
static struct progress_of_partitions read_batches(struct matching *matching, double released,
                                                  int error)
{
    uint32_t batch = MIN(MAX(ROUND_EVENTS / (matching->ranks.count + 1), BATCH_MIN), BATCH_MAX);
    struct progress_of_partitions progress = {.earliest = INFINITY, .error = error};

    EACH (rank, &matching->ranks) {
        if (!rank->cursor)
            continue;
        if (progress.error) {
            rank_end(matching, rank);
            progress.is_busy = true;
        } else if (rank->backlog < batch / 2 || (double)rank->time_before <= released) {
            int result = rank_read(matching, rank, batch);
            if (result <= 0)
                rank_end(matching, rank);
            if (result < 0)
                progress.error = result;
            progress.is_busy = true;
        }
        if (rank->cursor)
            progress.earliest = fmin(progress.earliest, (double)rank->time);
    }
    return progress;
}

static void exchange_and_take(struct matching *matching, struct progress_of_partitions *progress)
{
    struct packets received = partitions_exchange(progress);

    for (uint64_t kind; TAKE(&received, &kind);) {
        if (kind == PACKET_ARRIVAL)
            give_arrival(matching, NEXT_PACKET(&received, struct arrival));
        else if (kind == PACKET_MEMBER || kind == PACKET_OUTCOME)
            collectives_take(matching, kind, &received);
        else
            channels_take(matching, kind, &received);
    }
}

/* Whether collectives are among what the ranks wait for, in any partition. */
static bool collectives_pile_up(const struct matching *matching)
{
    uint64_t open_collectives = matching->open_collectives.count;

    partitions_sum(&open_collectives, 1);
    return open_collectives > OPEN_COLLECTIVES_USUAL;
}

static int read_ranks(struct matching *matching)
{
    double released = -INFINITY;
    int error = 0;

    for (;;) {
        struct progress_of_partitions progress = read_batches(matching, released, error);
        exchange_and_take(matching, &progress);
        error = progress.error;
        if (progress.is_busy) {
            released = -INFINITY;
            continue;
        }
        if (progress.earliest == INFINITY) /* all ranks have ended */
            return error;
        /* All were passed over, so their partners are missing, or are still far ahead. */
        released = progress.earliest;
        if (!error && !matching->has_member_counts && collectives_pile_up(matching)) {
            error = member_counts_read(matching);
            collectives_sweep(matching, false);
        }
        if (matching->has_new_ends)
            channels_sweep(matching);
    }
}

static void finish_matching(struct matching *matching)
{
    struct progress_of_partitions progress;

    EACH (rank, &matching->ranks) {
        wildcards_settle(matching, rank);
        turns_give_up_probes(matching, rank);
    }
    channels_sweep(matching);
    collectives_sweep(matching, true);
    do {
        progress = (struct progress_of_partitions){0};
        exchange_and_take(matching, &progress);
    } while (progress.is_busy);
}

int messages_read(struct trace *trace, const struct trace_clock *clocks,
                  const struct edge_consumer *consumer, const struct order_consumer *order,
                  struct message_counts *counts)
{
    struct matching matching = {
        .trace = trace, .clocks = clocks, .consumer = consumer, .order = order};

    if (consumer->restart)
        consumer->restart(consumer->context);
    start_matching(&matching);
    int error = read_ranks(&matching);
    finish_matching(&matching);
    *counts = matching.counts;
    partitions_sum((uint64_t *)counts, sizeof *counts / sizeof(uint64_t));
    free_matching(&matching);
    return error;
}

void messages_log_notices(const struct trace *trace, const struct message_counts *counts)
{
    OWNED *cause = text_of("; %" PRIu64 " of them have the other in another job", counts->outside);

    if (counts->unmatched)
        tare_log("%" PRIu64 " of %" PRIu64 " messages have only one of their ends in the trace%s",
                 counts->unmatched, counts->messages, counts->outside ? cause : "");
    if (counts->incomplete && !trace->missing.count) /* the reader's notice has said it */
        tare_log("%" PRIu64 " of %" PRIu64
                 " collectives have only some of their members in the trace",
                 counts->incomplete, counts->collectives);
}
