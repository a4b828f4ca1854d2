/* A wait's cost is whole once all later waits have passed theirs on to it. So each row is taken
 * from its end, and rests while its next wait has any pending. */
#include "analysis/causes/graph.h"
#include "analysis/heap.h"

struct row_state {
    uint32_t left; /* waits */
    uint64_t rate; /* at which later waits pass cost on to the latest that was taken */
    bool is_resting;
};

struct passing {
    struct wait_graph *graph;
    struct row_state *states;
    heap rows; /* the latest first */
};

static void queue_row(struct passing *passing, uint32_t row)
{
    struct row_state *state = &passing->states[row];

    if (!state->left)
        return;
    const struct wait *next = wait_at(passing->graph, row, state->left - 1);
    state->is_resting = next->pending;
    if (!state->is_resting)
        heap_push(&passing->rows, -next->until, row);
}

/* Divides it among them by their lengths. */
static void pass_to_waits(struct passing *passing, uint32_t partner, struct split split,
                          int64_t cost)
{
    struct wait_graph *graph = passing->graph;
    uint32_t row = own_row(partner);
    int64_t waited = waited_in(graph, partner, split.end) - waited_in(graph, partner, split.first);
    uint64_t rate = rate_of((double)cost / (double)waited);

    if (split.first)
        wait_to_change(graph, row, split.first - 1)->rate_change -= rate;
    struct wait *last = wait_to_change(graph, row, split.end - 1);
    last->rate_change += rate;
    if (!--last->pending && passing->states[row].is_resting)
        queue_row(passing, row);
}

/* In the partner's partition. */
static void pass_on(struct passing *passing, const struct wait *wait)
{
    int64_t passed = ns_of((double)wait->cost * wait->split.passed);
    uint64_t rate = work_rate(wait);

    if (wait->split.passed > 0)
        pass_to_waits(passing, wait->partner, wait->split, passed);
    passing->graph->threads[wait->partner].cost += (uint64_t)(wait->cost - passed);
    if (rate)
        add_charge(passing->graph, wait->partner, (struct charge){wait->from, wait->until, rate});
}

/* Returns false if the row has ended or must rest. */
static bool take_wait(struct passing *passing, uint32_t row)
{
    struct wait_graph *graph = passing->graph;
    struct row_state *state = &passing->states[row];

    if (!state->left || wait_at(graph, row, state->left - 1)->pending)
        return false;
    struct wait *stored = wait_to_change(graph, row, --state->left);
    state->rate += stored->rate_change;
    stored->cost += cost_at_rate(state->rate, stored->until - stored->begin);

    struct wait wait = *stored;
    if (wait.partner == NO_PARTNER)
        *map_at(&graph->unexplained, graph->trace->threads.items[thread_of_row(row)].process,
                wait.name) += wait.cost;
    else if (partition_of(graph, wait.partner) == partitions.own)
        pass_on(passing, &wait);
    else
        SEND_TO(partition_of(graph, wait.partner), wait);
    return true;
}

void pass_costs_back(struct wait_graph *graph)
{
    const struct trace_partition *partition = &graph->trace->partition;
    struct passing passing = {
        graph, NEW(struct row_state, own_row(graph->trace->threads.count)), {0}};
    struct progress_of_partitions progress;
    struct wait wait;

    for (uint32_t row = own_row(partition->first_thread);
         row < own_row(partition->first_thread + partition->threads); row++) {
        passing.states[row].left = graph->rows[row].count;
        queue_row(&passing, row);
    }
    do {
        for (int taken = 0; passing.rows.count && taken < ROUND_WAITS; taken += ROW_BATCH) {
            uint32_t row = heap_pop(&passing.rows);
            for (int i = 0; i < ROW_BATCH && take_wait(&passing, row);)
                i++;
            queue_row(&passing, row);
        }
        progress = (struct progress_of_partitions){.is_busy = passing.rows.count};
        for (struct packets received = partitions_exchange(&progress); TAKE(&received, &wait);)
            pass_on(&passing, &wait);
    } while (progress.is_busy);
    free(passing.rows.items);
    free(passing.states);
}
