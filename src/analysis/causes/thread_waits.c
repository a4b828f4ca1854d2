/* The waits of POSIX threads, and the time that threads lose by ending before their siblings. */
#include "analysis/causes/sources.h"

/* Joins with less between them belong together. */
#define JOIN_GAP_NS 1e6

struct creator_state {
    uint32_t children;          /* that it has created and not joined */
    double parent_since;        /* when it created the first of those */
    double waited;              /* in its waits since then */
    ARRAY(struct point) joined; /* the ends of those in its latest row of joins */
    double joined_until;

    struct edge last_timeout; /* of the latest timed waits that ran out, one after the other */
    double timed_out;         /* the length of all of those; 0 once they are added */
    bool has_regions;         /* other than these waits */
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
        if (end->time > last.time)
            last = *end;
    EACH (end, &parent->joined)
        if (end->time > (double)thread_began(waits->graph, thread_of(last)))
            add_wait(waits->graph, own_row(thread_of(*end)),
                     (struct thread_wait){.until = (int64_t)last.time,
                                          .begin = (int64_t)end->time,
                                          .cost = ns_of(last.time - end->time),
                                          .from = SINCE_IN_STEP,
                                          .partner = thread_of(last)});
    parent->joined.count = 0;
}

/* A new thread counts as having waited for its parent since that created its first child, so that
 * it is not charged for starting late. */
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
    add_sync_point(waits->graph, edge, parent->parent_since - 1);
}

/* Without a partner, all of the wait is lost. */
static double lost_in(const struct edge *edge)
{
    return is_known(edge->partner) ? edge->lost : edge->waited;
}

static void add_lost(struct thread_waits *waits, const struct edge *edge, double ns)
{
    struct thread_wait wait = wait_of(edge, ns);

    if (edge->cause == WAIT_MUTEX)
        wait.from = wait.begin;
    add_wait(waits->graph, own_row(thread_of(edge->end)), wait);
}

/* A thread that has worked for less than a tenth of the time since it created others is only there
 * to join them, and loses nothing. */
static void add_join(struct thread_waits *waits, struct creator_state *state,
                     const struct edge *edge)
{
    double worked = edge->start.time - state->parent_since - state->waited;

    if (state->children && worked < (edge->end.time - state->parent_since) / 10)
        add_sync_point(waits->graph, edge, edge->start.time);
    else
        add_lost(waits, edge, lost_in(edge));
    if (!has_other_partner(edge))
        return;
    if (edge->start.time > state->joined_until + JOIN_GAP_NS)
        end_joins(waits, state);
    *PUSH(&state->joined) = edge->partner;
    state->joined_until = edge->end.time;
    if (state->children)
        state->children--;
}

static void end_timeouts(struct thread_waits *waits, struct creator_state *state)
{
    if (state->timed_out)
        add_lost(waits, &state->last_timeout, state->timed_out);
    state->timed_out = 0;
}

/* A loop of timed waits with little between them is one wait, for the signal that ends it. */
static void add_condition(struct thread_waits *waits, struct creator_state *state,
                          const struct edge *edge)
{
    const struct edge *before = &state->last_timeout;

    if (before->name != edge->name ||
        edge->start.time - before->end.time > (before->end.time - before->start.time) / 2)
        end_timeouts(waits, state);
    if (is_known(edge->partner)) {
        add_lost(waits, edge, state->timed_out + edge->lost);
        state->timed_out = 0;
    } else {
        state->last_timeout = *edge;
        state->timed_out += edge->waited;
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
        add_lost(waits, edge, lost_in(edge));
    state->waited += edge->waited;
}

struct thread_waits *thread_waits_open(struct wait_graph *graph, uint32_t index)
{
    const struct trace_process *process = &graph->trace->processes.items[index];
    struct thread_waits *waits = NEW(struct thread_waits, 1);

    *waits = (struct thread_waits){
        .graph = graph,
        .process = process,
        .threads =
            (struct threads){.trace = graph->trace, .process = index, .consumer = &waits->consumer},
        .consumer = (struct edge_consumer){.context = waits, .edge = add_edge},
        .states = NEW(struct creator_state, process->thread_count)};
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

static void clear_costs(struct wait_graph *graph, uint32_t thread)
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
            clear_costs(waits->graph, waits->process->first_thread + i);
    threads_free(&waits->threads);
    free(waits->states);
    free(waits);
}
