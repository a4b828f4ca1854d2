/* The waits of POSIX threads, and the time that threads lose by ending before their siblings. */
#include "analysis/causes/sources.h"

/* Joins with less between them belong together. */
#define JOIN_GAP_NS 1e6

struct creator_state {
    uint32_t children;           /* that it has created and not joined */
    double parent_since, waited; /* since the first of those, and its waits since then */
    ARRAY(struct point) joined;  /* the ends of those in its latest row of joins */
    double joined_until;

    struct edge timeouts; /* the latest, and in `waited` the length of all in its row */
    bool has_regions;     /* other than these waits */
};

struct thread_waits {
    struct wait_graph *graph;
    const struct trace_process *process;
    struct threads threads;
    struct edge_consumer consumer;
    struct creator_state *states; /* by thread of the process */
    bool has_runtime;             /* MPI or OpenMP */
};

static struct creator_state *state_of(const struct thread_waits *waits, uint32_t thread)
{
    return &waits->states[thread - waits->process->first_thread];
}

/* Threads that ran side by side and are joined together have met at a barrier, in effect. */
static void end_joins(struct thread_waits *waits, struct creator_state *parent)
{
    struct point last = {-INFINITY, 0};

    EACH (end, &parent->joined)
        last = end->time > last.time ? *end : last;
    EACH (end, &parent->joined)
        if (end->time > (double)thread_began(waits->graph, thread_of(last)))
            add_wait(waits->graph, own_row(thread_of(*end)),
                     (struct wait){(int64_t)last.time, (int64_t)end->time,
                                   ns_of(last.time - end->time), .from = SINCE_IN_STEP,
                                   .partner = thread_of(last)});
    parent->joined.count = 0;
}

/* Until it was created, it has waited for its parent as long as its eldest sibling has run. */
static void add_start(struct thread_waits *waits, const struct edge *edge)
{
    if (!has_other_partner(edge))
        return;
    struct creator_state *parent = state_of(waits, thread_of(edge->partner));
    end_joins(waits, parent);
    if (!parent->children++) {
        parent->parent_since = edge->partner.time;
        parent->waited = 0;
    }
    add_meeting(waits->graph, edge, parent->parent_since - 1);
}

static void add_lost(struct thread_waits *waits, const struct edge *edge, double earlier)
{
    struct wait wait =
        wait_of(edge, earlier + (is_known(edge->partner) ? edge->lost : edge->waited));

    if (edge->cause == WAIT_MUTEX)
        wait.from = wait.begin;
    add_wait(waits->graph, own_row(thread_of(edge->end)), wait);
}

/* A thread that has hardly worked since it created others is only there to join them. */
static void add_join(struct thread_waits *waits, struct creator_state *state,
                     const struct edge *edge)
{
    double worked = edge->start.time - state->parent_since - state->waited;

    if (state->children && worked < (edge->end.time - state->parent_since) / 10)
        add_meeting(waits->graph, edge, edge->start.time);
    else
        add_lost(waits, edge, 0);
    if (!has_other_partner(edge))
        return;
    if (edge->start.time > state->joined_until + JOIN_GAP_NS)
        end_joins(waits, state);
    *PUSH(&state->joined) = edge->partner;
    state->joined_until = edge->end.time;
    state->children -= state->children > 0;
}

static void end_timeouts(struct thread_waits *waits, struct creator_state *state)
{
    if (state->timeouts.waited)
        add_lost(waits, &state->timeouts, 0);
    state->timeouts.waited = 0;
}

/* A loop of timed waits with little between them is one wait, for the signal that ends it. */
static void add_condition(struct thread_waits *waits, struct creator_state *state,
                          const struct edge *edge)
{
    const struct edge *before = &state->timeouts;

    if (before->name != edge->name ||
        edge->start.time - before->end.time > (before->end.time - before->start.time) / 2)
        end_timeouts(waits, state);
    double earlier = before->waited;
    if (is_known(edge->partner)) {
        add_lost(waits, edge, earlier);
        state->timeouts.waited = 0;
    } else {
        state->timeouts = *edge;
        state->timeouts.waited += earlier;
    }
}

static void add_edge(void *context, const struct edge *edge)
{
    struct thread_waits *waits = context;
    struct creator_state *state = state_of(waits, thread_of(edge->end));

    if (edge->cause == WAIT_START)
        add_start(waits, edge);
    else if (edge->cause == WAIT_JOIN)
        add_join(waits, state, edge);
    else if (edge->cause == WAIT_CONDITION)
        add_condition(waits, state, edge);
    else
        add_lost(waits, edge, 0);
    state->waited += edge->waited;
}

struct thread_waits *thread_waits_open(struct wait_graph *graph, uint32_t index)
{
    const struct trace_process *process = &graph->trace->processes.items[index];
    struct thread_waits *waits = NEW(struct thread_waits, 1);

    *waits = (struct thread_waits){
        graph,
        process,
        (struct threads){.trace = graph->trace, .process = index, .consumer = &waits->consumer},
        (struct edge_consumer){waits, .edge = add_edge},
        NEW(struct creator_state, process->thread_count),
        false};
    return waits;
}

void thread_waits_add(struct thread_waits *waits, const struct trace_event *event)
{
    threads_add(&waits->threads, event);
    if (event->type != TRACE_BEGIN)
        return;
    enum trace_kind kind = waits->graph->trace->names.items[event->name].kind;
    state_of(waits, event->thread)->has_regions |= kind != KIND_PTHREAD;
    waits->has_runtime |= kind == KIND_MPI || kind == KIND_OMP;
}

static void forgive_waits(struct wait_graph *graph, uint32_t thread)
{
    for (uint32_t i = 0; i < graph->rows[own_row(thread)].count; i++)
        wait_to_change(graph, own_row(thread), i)->cost = 0;
}

/* Beside MPI or OpenMP, a helper that only sleeps takes no processor, and loses nothing. */
void thread_waits_close(struct thread_waits *waits, const struct thread_placement *placements)
{
    uint32_t count = waits->process->thread_count;

    for (struct creator_state *state = waits->states; state < waits->states + count; state++) {
        end_timeouts(waits, state);
        end_joins(waits, state);
        free(state->joined.items);
    }
    for (uint32_t i = 0; waits->has_runtime && i < count; i++)
        if (!waits->states[i].has_regions && has_hardly_run(&placements[i]))
            forgive_waits(waits->graph, waits->process->first_thread + i);
    threads_free(&waits->threads);
    free(waits->states);
    free(waits);
}
