#include "analysis/causes/causes.h"

#include <assert.h>

#include "analysis/causes/graph.h"

struct edge_consumer causes_consumer(struct causes *causes, struct trace *trace,
                                     const struct clocks *clocks)
{
    causes->graph = NEW(struct wait_graph, 1);
    *causes->graph = (struct wait_graph){.trace = trace, .clocks = clocks};
    graph_clear(causes->graph);
    return waits_consumer(causes->graph);
}

/* After a store has failed, its items make no sense. */
static int agree(const struct wait_graph *graph, int error)
{
    if (!error)
        error = store_error(graph->waits);
    if (!error)
        error = store_error(graph->charges);
    return partitions_agree(error);
}

static int charge_threads(struct wait_graph *graph, critical_stretches *path)
{
    int error = agree(graph, waits_complete(graph));

    if (!error) {
        split_waits(graph);
        error = agree(graph, 0);
    }
    if (!error) {
        pass_costs_back(graph);
        error = agree(graph, 0);
    }
    if (!error)
        follow_critical_path(graph, path);
    return agree(graph, error);
}

static void free_graph(struct causes *causes)
{
    if (causes->graph)
        graph_free(causes->graph);
    free(causes->graph);
    causes->graph = NULL;
}

int causes_find(struct causes *causes, const struct code_samples *samples)
{
    struct wait_graph *graph = causes->graph;
    struct activities activities = {0};

    assert(graph); /* causes_consumer has made it */
    int error = charge_threads(graph, causes->keeps_path ? &causes->path : NULL);
    uint64_t doubts[] = {graph->is_partial, graph->is_estimate};
    if (!error)
        error = agree(graph, activities_read(&activities, graph, samples));
    if (!error)
        rows_make(causes, graph, &activities);
    partitions_sum(doubts, COUNT_OF(doubts));
    causes->is_partial = doubts[0];
    causes->is_estimate = doubts[1];
    activities_free(&activities);
    free_graph(causes);
    return error;
}

void causes_free(struct causes *causes)
{
    free_graph(causes);
    free(causes->path.items);
    free(causes->rows.items);
    tare_names_free(&causes->texts);
}
