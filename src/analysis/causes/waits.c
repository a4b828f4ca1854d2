/* Takes the waits of MPI from its edges, and adds those within each process. */
#include <sys/param.h>

#include "analysis/causes/sources.h"
#include "analysis/store_sort.h"

void add_wait(struct wait_graph *graph, uint32_t row, struct thread_wait wait)
{
    if (graph->rows[row].count == UINT32_MAX)
        graph->is_partial = true;
    else if (wait.until > wait.begin)
        *wait_to_change(graph, row, graph->rows[row].count++) = wait;
}

struct thread_wait wait_of(const struct edge *edge, double ns)
{
    struct thread_wait wait = {.until = (int64_t)edge->end.time,
                               .cost = ns_of(ns),
                               .from = SINCE_IN_STEP,
                               .partner = NO_PARTNER,
                               .name = edge->name};

    if (has_other_partner(edge)) {
        wait.until = (int64_t)fmin(edge->partner.time, edge->end.time);
        wait.partner = thread_of(edge->partner);
        wait.between_polls = 0;
    }
    wait.begin = wait.until - wait.cost;
    return wait;
}

void add_sync_point(struct wait_graph *graph, const struct edge *edge, double begin)
{
    struct thread_wait wait = wait_of(edge, 0);

    wait.begin = (int64_t)begin;
    if (has_other_partner(edge))
        add_wait(graph, own_row(thread_of(edge->end)), wait);
}

/* Ranks start when their launcher lets them, but one that is late at the end has been slow. */
static void add_mpi_edge(void *context, const struct edge *edge)
{
    struct wait_graph *graph = context;
    double lost = edge->lost;

    if (!is_known(edge->end))
        return;
    if (is_start_or_stop(&edge->transfer) && edge->transfer.collective == COLLECTIVE_INIT) {
        add_sync_point(graph, edge, edge->since);
        return;
    }
    if (is_start_or_stop(&edge->transfer) && has_other_partner(edge))
        lost = fmin(edge->partner.time, edge->end.time) - edge->since;
    graph->is_partial |= edge->lacks_partner;
    if (!(lost > 0))
        return;
    struct thread_wait wait = wait_of(edge, lost);
    if (is_known(edge->poll) && wait.partner != NO_PARTNER) {
        wait.between_polls = MAX(wait.begin - (int64_t)fmax(edge->polled_from, edge->poll.time), 0);
        graph->threads[thread_of(edge->end)].between_polls += (double)wait.between_polls;
    }
    add_wait(graph, own_row(thread_of(edge->end)), wait);
}

static void add_gap(void *graph, uint32_t process, enum gap gap)
{
    (void)process;
    (void)gap;
    ((struct wait_graph *)graph)->is_partial = true;
}

static void restart(void *graph)
{
    graph_clear(graph);
}

struct edge_consumer waits_consumer(struct wait_graph *graph)
{
    return (struct edge_consumer){
        .context = graph, .restart = restart, .edge = add_mpi_edge, .gap = add_gap};
}

struct process_waits {
    struct wait_graph *graph;
    struct team_waits *teams;
    struct thread_waits *threads;
};

static void visit(void *context, const struct trace_event *event)
{
    struct process_waits *waits = context;

    team_waits_add(waits->teams, event);
    thread_waits_add(waits->threads, event);
    waits->graph->is_partial |= event->type == TRACE_GAP || event->type == OPENMP_OMISSION;
}

static int read_within_process(struct wait_graph *graph, uint32_t index,
                               const enum team_role *roles,
                               const struct thread_placement *placements)
{
    const struct trace_process *process = &graph->trace->processes.items[index];
    struct process_waits waits = {.graph = graph,
                                  .teams = team_waits_open(graph, index, roles),
                                  .threads = thread_waits_open(graph, index)};
    uint64_t types = TEAMS_READ_TYPES | TRACE_TYPE(TRACE_GAP);

    graph->is_estimate |= is_sliced(process);
    graph->is_partial |= process->header.flags & FILE_THINNED || process->header.control;
    int error = trace_pass(
        read_process(graph->trace, index, types | THREADS_READ_TYPES, graph->clocks->by_process),
        visit, &waits);
    team_waits_close(waits.teams);
    thread_waits_close(waits.threads, placements);
    return error;
}

/* The time between polls is work, unless the thread has slept for about that long. */
static bool sleeps_between_polls(const struct charged_thread *thread,
                                 const struct thread_placement *placement)
{
    const double nearly_all = 0.8;
    double slept = placement->life - placement->ran - placement->ready;

    return slept > nearly_all * thread->between_polls;
}

/* Sorts the thread's waits, and cuts them so that no time lies in two. */
static int put_in_order(struct wait_graph *graph, uint32_t thread,
                        const struct thread_placement *placement)
{
    uint32_t row = own_row(thread);
    bool has_slept = sleeps_between_polls(&graph->threads[thread], placement);
    int error = store_sort(graph->waits, row, graph->rows[row].count);
    int64_t previous = INT64_MIN, waited = 0;

    for (uint32_t i = 0; i < graph->rows[row].count; i++) {
        struct thread_wait *wait = wait_to_change(graph, row, i);
        if (has_slept && wait->partner != NO_PARTNER) {
            wait->begin -= wait->between_polls;
            wait->cost += wait->between_polls;
        }
        wait->begin = MIN(MAX(wait->begin, previous), wait->until);
        wait->waited_before = waited;
        waited += wait->until - wait->begin;
        previous = wait->until;
    }
    return error;
}

static int complete_process(struct wait_graph *graph, uint32_t index, const enum team_role *roles)
{
    const struct trace_process *process = &graph->trace->processes.items[index];
    struct thread_placement *placements = NEW(struct thread_placement, process->thread_count);
    int error = 0;

    placements_read(graph->trace, process, placements);
    if (process->thread_count > 1)
        error = read_within_process(graph, index, roles, placements);
    for (uint32_t i = 0; !error && i < process->thread_count; i++)
        error = put_in_order(graph, process->first_thread + i, &placements[i]);
    free(placements);
    return error;
}

int waits_complete(struct wait_graph *graph)
{
    enum team_role *roles = team_roles(graph->trace);
    int error = 0;

    EACH_IN_PARTITION (i, graph->trace)
        if (!error)
            error = complete_process(graph, i, roles);
    free(roles);
    return error;
}
