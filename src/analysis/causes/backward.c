/* Passes each wait's cost on to its partner's work and its partner's waits. A wait's cost is
 * complete once all later waits have passed theirs on to it. So each row is taken from its end, and
 * is blocked while its next wait has any `pending`. */
#include "analysis/causes/graph.h"
#include "analysis/heap.h"

struct row_state {
    uint32_t left; /* the waits that have not been taken */
    uint64_t rate; /* at which later waits pass cost on to the latest that was taken */
    bool is_blocked;
};

struct backward_pass {
    struct wait_graph *graph;
    struct row_state *states;
    min_heap rows; /* those that are not blocked, the latest first */
};

static void queue_row(struct backward_pass *pass, uint32_t row)
{
    struct row_state *state = &pass->states[row];

    if (!state->left)
        return;
    const struct thread_wait *next = wait_at(pass->graph, row, state->left - 1);
    state->is_blocked = next->pending > 0;
    if (!state->is_blocked)
        heap_push(&pass->rows, -next->until, row);
}

/* Divides the cost among the partner's waits in the split, by their lengths. */
static void pass_to_waits(struct backward_pass *pass, uint32_t partner, struct split split,
                          int64_t cost)
{
    struct wait_graph *graph = pass->graph;
    uint32_t row = own_row(partner);
    int64_t waited = waited_in(graph, partner, split.end) - waited_in(graph, partner, split.first);
    uint64_t rate = rate_of((double)cost / (double)waited);

    if (split.first)
        wait_to_change(graph, row, split.first - 1)->rate_change -= rate;
    struct thread_wait *last = wait_to_change(graph, row, split.end - 1);
    last->rate_change += rate;
    last->pending--;
    if (!last->pending && pass->states[row].is_blocked)
        queue_row(pass, row);
}

/* In the partner's partition. */
static void pass_on(struct backward_pass *pass, const struct thread_wait *wait)
{
    int64_t passed = ns_of((double)wait->cost * wait->split.passed);
    uint64_t rate = work_rate(wait);

    if (wait->split.passed > 0)
        pass_to_waits(pass, wait->partner, wait->split, passed);
    pass->graph->threads[wait->partner].cost += (uint64_t)(wait->cost - passed);
    if (rate)
        add_charge(pass->graph, wait->partner,
                   (struct charge){.from = wait->from, .until = wait->until, .rate = rate});
}

/* Returns false if the row has ended or is blocked. */
static bool take_wait(struct backward_pass *pass, uint32_t row)
{
    struct wait_graph *graph = pass->graph;
    struct row_state *state = &pass->states[row];

    if (!state->left || wait_at(graph, row, state->left - 1)->pending)
        return false;
    struct thread_wait *stored = wait_to_change(graph, row, --state->left);
    state->rate += stored->rate_change;
    stored->cost += cost_at_rate(state->rate, stored->until - stored->begin);

    struct thread_wait wait = *stored;
    if (wait.partner == NO_PARTNER)
        *map_at(&graph->unexplained, graph->trace->threads.items[thread_of_row(row)].process,
                wait.name) += wait.cost;
    else if (partition_of(graph, wait.partner) == partitions.own)
        pass_on(pass, &wait);
    else
        SEND_TO(partition_of(graph, wait.partner), wait);
    return true;
}

void pass_costs_back(struct wait_graph *graph)
{
    const struct trace_partition *partition = &graph->trace->partition;
    struct backward_pass pass = {
        .graph = graph, .states = NEW(struct row_state, own_row(graph->trace->threads.count))};
    struct progress_of_partitions progress;
    struct thread_wait wait;

    for (uint32_t row = own_row(partition->first_thread);
         row < own_row(partition->first_thread + partition->threads); row++) {
        pass.states[row].left = graph->rows[row].count;
        queue_row(&pass, row);
    }
    do {
        for (int taken = 0; pass.rows.count && taken < ROUND_WAITS; taken += ROW_BATCH) {
            uint32_t row = heap_pop(&pass.rows);
            for (int i = 0; i < ROW_BATCH; i++)
                if (!take_wait(&pass, row))
                    break;
            queue_row(&pass, row);
        }
        progress = (struct progress_of_partitions){.is_busy = pass.rows.count > 0};
        for (struct packets received = partitions_exchange(&progress); TAKE(&received, &wait);)
            pass_on(&pass, &wait);
    } while (progress.is_busy);
    free(pass.rows.items);
    free(pass.states);
}
