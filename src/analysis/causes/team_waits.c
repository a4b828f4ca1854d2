/* The waits of OpenMP. While a master runs outside its parallel regions, its workers idle. That is
 * one wait in the master's idle_row, with the cost of all workers. It needs only the master's
 * events, and so is exact under a budget too. */
#include <sys/param.h>

#include "analysis/causes/sources.h"

#define NOT_IDLE INT64_MAX

struct member_state {
    int64_t idle_since;         /* of a worker: the end of its latest implicit task */
    int64_t workers_idle_since; /* of a master, outside its parallel regions; or NOT_IDLE */
    uint32_t open_forks, open_tasks;
    uint32_t workers; /* in its largest team */
};

struct team_waits {
    struct wait_graph *graph;
    const struct trace_process *process;
    struct teams teams;
    struct edge_consumer consumer;
    struct member_state *states; /* by thread of the process */
};

static struct member_state *state_of(const struct team_waits *waits, uint32_t thread)
{
    return &waits->states[thread - waits->process->first_thread];
}

/* Under a budget, `lost` stands for several teams. It is the cost, but the wait is only as long as
 * it was in this team. */
static void add_lost(struct team_waits *waits, const struct edge *edge)
{
    uint32_t thread = thread_of(edge->end);
    double weight = teams_weight(&waits->teams, thread).time;

    waits->graph->is_partial |= edge->lacks_partner || isnan(edge->lost);
    if (!(edge->lost > 0 && weight > 0))
        return;
    struct thread_wait wait = wait_of(edge, edge->lost / weight);
    wait.cost = ns_of(edge->lost);
    if (edge->cause == WAIT_OTHER)
        wait.from = wait.begin;
    add_wait(waits->graph, own_row(thread), wait);
}

static void add_edge(void *context, const struct edge *edge)
{
    struct team_waits *waits = context;
    struct member_state *state = state_of(waits, thread_of(edge->end));

    if (edge->cause != WAIT_FORK)
        add_lost(waits, edge);
    else if (has_other_partner(edge))
        add_sync_point(waits->graph, edge, (double)state->idle_since);
    else if (state->open_forks == 1 && state->open_tasks == 1 && edge->members)
        state->workers = MAX(state->workers, edge->members - 1);
}

struct team_waits *team_waits_open(struct wait_graph *graph, uint32_t index,
                                   const enum team_role *roles)
{
    const struct trace_process *process = &graph->trace->processes.items[index];
    struct team_waits *waits = NEW(struct team_waits, 1);
    int64_t began = thread_began(graph, process->first_thread);

    *waits =
        (struct team_waits){.graph = graph,
                            .process = process,
                            .teams = (struct teams){.trace = graph->trace,
                                                    .process = index,
                                                    .roles = roles,
                                                    .consumer = &waits->consumer},
                            .consumer = (struct edge_consumer){.context = waits, .edge = add_edge},
                            .states = NEW(struct member_state, process->thread_count)};
    for (uint32_t i = 0; i < process->thread_count; i++)
        waits->states[i] = (struct member_state){
            .idle_since = began,
            .workers_idle_since = thread_began(graph, process->first_thread + i)};
    return waits;
}

/* The cost is that of one worker, until finish_idle_row knows how many there are. */
static void end_idling(struct team_waits *waits, uint32_t master, int64_t time)
{
    int64_t since = state_of(waits, master)->workers_idle_since;

    if (since != NOT_IDLE)
        add_wait(waits->graph, idle_row(master),
                 (struct thread_wait){.until = time,
                                      .begin = since,
                                      .cost = time - since,
                                      .from = since,
                                      .partner = master});
    state_of(waits, master)->workers_idle_since = NOT_IDLE;
}

/* Workers do not count as idle before MPI has started, or once it stops. */
void team_waits_add(struct team_waits *waits, const struct trace_event *event)
{
    teams_add(&waits->teams, event);
    if (!is_type(event->type, REGION_TYPES))
        return;
    struct member_state *state = state_of(waits, event->thread);
    const struct trace_name *name = &waits->graph->trace->names.items[event->name];
    enum team_role role = waits->teams.roles[event->name];
    bool begins = event->type == TRACE_BEGIN;

    if (role == ROLE_TASK) {
        state->open_tasks += begins ? 1 : -1;
        if (!begins)
            state->idle_since = event->time;
    }
    if (role == ROLE_FORK)
        state->open_forks += begins ? 1 : -1;
    if (state->open_tasks || (role != ROLE_FORK && name->kind != KIND_MPI))
        return;
    if (begins) {
        if (role == ROLE_FORK || strcmp(name->text, "MPI_Finalize") == 0)
            end_idling(waits, event->thread, event->time);
    } else if (!state->open_forks) {
        if (role == ROLE_FORK || strncmp(name->text, "MPI_Init", strlen("MPI_Init")) == 0)
            state->workers_idle_since = event->time;
    }
}

static void finish_idle_row(struct team_waits *waits, uint32_t master)
{
    struct wait_graph *graph = waits->graph;
    const struct trace_thread *thread = &graph->trace->threads.items[master];
    uint32_t row = idle_row(master);
    uint32_t workers = state_of(waits, master)->workers;

    if (workers)
        end_idling(waits, master, clocks_time(graph->clocks, thread->process, thread->end));
    else
        graph->rows[row].count = 0;
    for (uint32_t i = 0; i < graph->rows[row].count; i++) {
        struct thread_wait *wait = wait_to_change(graph, row, i);
        wait->cost = ns_of((double)wait->cost * workers);
    }
}

void team_waits_close(struct team_waits *waits)
{
    for (uint32_t i = 0; i < waits->process->thread_count; i++)
        finish_idle_row(waits, waits->process->first_thread + i);
    teams_free(&waits->teams);
    free(waits->states);
    free(waits);
}
