/* Takes the waits from the edges of MPI, OpenMP and pthreads. Where a wait was interrupted, as by
 * tasks or by the work between polls, it is taken to be one stretch that ends with the partner. */
#include <sys/param.h>

#include "analysis/causes/graph.h"
#include "analysis/edges/teams.h"
#include "analysis/edges/threads.h"
#include "analysis/store_sort.h"

#define NOT_IDLE INT64_MAX

/* A thread of the process that is being read. */
struct team_state {
    int64_t idle_since;         /* of a worker: the end of its latest implicit task */
    int64_t workers_idle_since; /* of a master, outside its parallel regions; or NOT_IDLE */
    uint32_t open_forks, open_tasks;
    uint32_t workers; /* in its largest team */
};

struct reading {
    struct wait_graph *graph;
    const enum team_role *roles;
    struct teams teams;
    struct threads threads;
    struct team_state *states;
    uint32_t first_thread;
    uint32_t init, init_thread, finalize; /* names */
};

static void append(struct wait_graph *graph, uint32_t row, struct wait wait)
{
    if (graph->rows[row].count == UINT32_MAX)
        graph->is_partial = true;
    else if (wait.until > wait.begin)
        *wait_to_change(graph, row, graph->rows[row].count++) = wait;
}

static bool has_other_partner(const struct edge *edge)
{
    return is_known(edge->partner) && thread_of(edge->partner) != thread_of(edge->end);
}

/* It has lost nothing, but both threads are in step after it, and the critical path may pass. */
static void add_meeting(struct wait_graph *graph, const struct edge *edge, int64_t begin)
{
    if (has_other_partner(edge))
        append(graph, own_row(thread_of(edge->end)),
               (struct wait){(int64_t)fmin(edge->partner.time, edge->end.time), begin,
                             .from = SINCE_IN_STEP, .partner = thread_of(edge->partner)});
}

/* `weight` is that of a budget, which `lost` includes. */
static void add_lost(struct wait_graph *graph, const struct edge *edge, double weight)
{
    graph->is_partial |= edge->lacks_partner || isnan(edge->lost);
    if (!(edge->lost > 0 && weight > 0))
        return;
    struct wait wait = {(int64_t)edge->end.time, .cost = ns_of(edge->lost), .partner = NO_PARTNER,
                        .name = edge->name};
    if (has_other_partner(edge)) {
        wait.until = (int64_t)fmin(edge->partner.time, edge->end.time);
        wait.partner = thread_of(edge->partner);
    }
    wait.begin = wait.until - ns_of(edge->lost / weight);
    wait.from = edge->cause == WAIT_MUTEX ? wait.begin : SINCE_IN_STEP;
    append(graph, own_row(thread_of(edge->end)), wait);
}

static void add_mpi_edge(void *graph, const struct edge *edge)
{
    if (!is_known(edge->end))
        return;
    if (is_start_or_stop(&edge->transfer))
        add_meeting(graph, edge, (int64_t)edge->since);
    else
        add_lost(graph, edge, 1);
}

static void add_gap(void *graph, uint32_t process, enum gap gap)
{
    (void)process, (void)gap;
    ((struct wait_graph *)graph)->is_partial = true;
}

static void restart(void *graph)
{
    graph_clear(graph);
}

struct edge_consumer waits_consumer(struct wait_graph *graph)
{
    return (struct edge_consumer){graph, restart, add_mpi_edge, .gap = add_gap};
}

static struct team_state *state_of(const struct reading *reading, uint32_t thread)
{
    return &reading->states[thread - reading->first_thread];
}

static void add_team_edge(void *context, const struct edge *edge)
{
    struct reading *reading = context;
    uint32_t thread = thread_of(edge->end);
    struct team_state *state = state_of(reading, thread);

    if (edge->cause != WAIT_FORK)
        add_lost(reading->graph, edge, teams_weight(&reading->teams, thread).time);
    else if (has_other_partner(edge))
        add_meeting(reading->graph, edge, state->idle_since);
    else if (state->open_forks == 1 && state->open_tasks == 1 && edge->members)
        state->workers = MAX(state->workers, edge->members - 1);
}

static void add_thread_edge(void *context, const struct edge *edge)
{
    struct reading *reading = context;

    if (edge->cause == WAIT_START)
        add_meeting(reading->graph, edge, (int64_t)edge->partner.time - 1);
    else
        add_lost(reading->graph, edge, 1);
}

/* Its cost is still that of one worker. */
static void end_idling(struct reading *reading, uint32_t master, int64_t time)
{
    int64_t since = state_of(reading, master)->workers_idle_since;

    if (since != NOT_IDLE)
        append(reading->graph, idle_row(master),
               (struct wait){time, since, time - since, .from = since, .partner = master});
    state_of(reading, master)->workers_idle_since = NOT_IDLE;
}

/* As in the efficiency, workers do not count as idle before MPI has started or once it stops. */
static void follow_regions(struct reading *reading, const struct trace_event *event)
{
    struct team_state *state = state_of(reading, event->thread);
    enum team_role role = reading->roles[event->name];
    bool begins = event->type == TRACE_BEGIN;

    if (role == ROLE_TASK) {
        state->open_tasks += begins ? 1 : -1;
        state->idle_since = begins ? state->idle_since : event->time;
    }
    if (role == ROLE_FORK)
        state->open_forks += begins ? 1 : -1;
    if (state->open_tasks)
        return;
    bool is_init = event->name == reading->init || event->name == reading->init_thread;
    if (begins && (role == ROLE_FORK || event->name == reading->finalize))
        end_idling(reading, event->thread, event->time);
    else if (!begins && !state->open_forks && (role == ROLE_FORK || is_init))
        state->workers_idle_since = event->time;
}

static void visit(void *context, const struct trace_event *event)
{
    struct reading *reading = context;

    teams_add(&reading->teams, event);
    threads_add(&reading->threads, event);
    if (is_type(event->type, REGION_TYPES))
        follow_regions(reading, event);
    reading->graph->is_partial |= event->type == TRACE_GAP || event->type == OPENMP_OMISSION;
}

static void finish_idle_row(struct reading *reading, uint32_t master)
{
    struct wait_graph *graph = reading->graph;
    const struct trace_thread *thread = &graph->trace->threads.items[master];
    uint32_t row = idle_row(master), workers = state_of(reading, master)->workers;

    if (workers)
        end_idling(reading, master, clocks_time(graph->clocks, thread->process, thread->end));
    else
        graph->rows[row].count = 0;
    for (uint32_t i = 0; i < graph->rows[row].count; i++) {
        struct wait *wait = wait_to_change(graph, row, i);
        wait->cost = ns_of((double)wait->cost * workers);
    }
}

static int read_process_waits(struct reading *reading, uint32_t index)
{
    struct wait_graph *graph = reading->graph;
    const struct trace_process *process = &graph->trace->processes.items[index];
    struct edge_consumer teams = {reading, .edge = add_team_edge},
                         threads = {reading, .edge = add_thread_edge};

    reading->teams = (struct teams){graph->trace, index, reading->roles, &teams, .gates = 0};
    reading->threads =
        (struct threads){.trace = graph->trace, .process = index, .consumer = &threads};
    reading->first_thread = process->first_thread;
    reading->states = NEW(struct team_state, process->thread_count);
    for (uint32_t i = 0; i < process->thread_count; i++)
        reading->states[i] = (struct team_state){
            .idle_since = thread_began(graph, process->first_thread),
            .workers_idle_since = thread_began(graph, process->first_thread + i)};
    graph->is_estimate |= is_sliced(process);
    graph->is_partial |= process->header.flags & FILE_THINNED || process->header.control;

    uint64_t types = TEAMS_READ_TYPES | TRACE_TYPE(TRACE_GAP);
    types |= THREADS_READ_TYPES;
    int error = trace_pass(read_process(graph->trace, index, types, graph->clocks->by_process),
                           visit, reading);
    for (uint32_t i = 0; i < process->thread_count; i++)
        finish_idle_row(reading, process->first_thread + i);
    teams_free(&reading->teams);
    threads_free(&reading->threads);
    free(reading->states);
    return error;
}

static uint32_t name_of_call(const struct trace *trace, const char *call)
{
    EACH (name, &trace->names)
        if (name->kind == KIND_MPI && strcmp(name->text, call) == 0)
            return name - trace->names.items;
    return TRACE_NO_NAME;
}

/* No time may lie in two waits. */
static int put_in_order(struct wait_graph *graph, uint32_t row)
{
    int error = store_sort(graph->waits, row, graph->rows[row].count);
    int64_t previous = INT64_MIN, waited = 0;

    for (uint32_t i = 0; i < graph->rows[row].count; i++) {
        struct wait *wait = wait_to_change(graph, row, i);
        wait->begin = MIN(MAX(wait->begin, previous), wait->until);
        wait->waited_before = waited;
        waited += wait->until - wait->begin;
        previous = wait->until;
    }
    return error;
}

int waits_complete(struct wait_graph *graph)
{
    const struct trace *trace = graph->trace;
    enum team_role *roles = team_roles(trace);
    struct reading reading = {graph, roles, .init = name_of_call(trace, "MPI_Init"),
                              .init_thread = name_of_call(trace, "MPI_Init_thread"),
                              .finalize = name_of_call(trace, "MPI_Finalize")};
    int error = 0;

    EACH_IN_SHARE (i, trace)
        if (!error && trace->processes.items[i].thread_count > 1)
            error = read_process_waits(&reading, i);
    EACH_THREAD_IN_SHARE (thread, trace)
        error = error ? error : put_in_order(graph, own_row(thread));
    free(roles);
    return error;
}
