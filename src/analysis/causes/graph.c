/* The store of waits and charges that graph.h describes, and the searches in it. */
#include "analysis/causes/graph.h"

#include <sys/param.h>

void graph_free(struct wait_graph *graph)
{
    store_close(graph->waits);
    store_close(graph->charges);
    free(graph->rows);
    free(graph->threads);
    tare_map_free(&graph->unexplained);
    tare_map_free(&graph->unexplained_critical);
}

void graph_clear(struct wait_graph *graph)
{
    struct trace *trace = graph->trace;

    graph_free(graph);
    *graph = (struct wait_graph){
        .trace = trace,
        .clocks = graph->clocks,
        .waits = store_open(sizeof(struct thread_wait), trace->partition.threads, NULL),
        .charges = store_open(sizeof(struct charge), STORE_SMALL_PAGES, NULL),
        .rows = NEW(struct wait_row, own_row(trace->threads.count)),
        .threads = NEW(struct charged_thread, trace->threads.count)};
}

/* Searches follow each other closely, so this one spreads out from the last. */
uint32_t waits_before(struct wait_graph *graph, uint32_t thread, int64_t time)
{
    uint32_t row = own_row(thread);
    int64_t count = graph->rows[row].count, low = graph->rows[row].last_found, high = low;

    for (int64_t step = 1; low > 0 && wait_at(graph, row, low - 1)->until >= time; step *= 2) {
        high = low - 1;
        low = MAX(low - step, 0);
    }
    for (int64_t step = 1; high < count && wait_at(graph, row, high)->until < time; step *= 2) {
        low = high + 1;
        high = MIN(high + step, count);
    }
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (wait_at(graph, row, middle)->until < time)
            low = middle + 1;
        else
            high = middle;
    }
    graph->rows[row].last_found = low;
    return low;
}

int64_t waited_in(const struct wait_graph *graph, uint32_t thread, uint32_t count)
{
    if (!count)
        return 0;
    const struct thread_wait *last = wait_at(graph, own_row(thread), count - 1);

    return last->waited_before + last->until - last->begin;
}

int64_t thread_began(const struct wait_graph *graph, uint32_t number)
{
    const struct trace_thread *thread = &graph->trace->threads.items[number];
    const struct trace_process *process = process_of_thread(graph->trace, number);

    return clocks_time(graph->clocks, thread->process,
                       number == process->first_thread ? process_began(process) : thread->start);
}

/* All members of a collective charge the same time, so it may be added to a recent charge. */
static bool merge_charge(struct wait_graph *graph, uint32_t thread, struct charge charge)
{
    enum {
        LOOK_BACK = 2 * ROW_BATCH
    };
    uint64_t count = graph->threads[thread].charges;

    for (uint64_t back = 1; back <= MIN(count, LOOK_BACK); back++) {
        const struct charge *other = store_read(graph->charges, thread, count - back);
        if (other->from == charge.from && other->until == charge.until) {
            struct charge *merged = store_write(graph->charges, thread, count - back);
            merged->rate += charge.rate;
            return true;
        }
    }
    return false;
}

void add_charge(struct wait_graph *graph, uint32_t thread, struct charge charge)
{
    if (charge.rate != ON_CRITICAL_PATH && merge_charge(graph, thread, charge))
        return;
    struct charge *added = store_write(graph->charges, thread, graph->threads[thread].charges++);

    *added = charge;
}
