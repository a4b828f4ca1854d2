/* How the edges of each provider become waits. Where a wait was interrupted, as by tasks or by the
 * work between polls, it is taken to be one stretch of time that ends when the partner comes.
 *
 * Ownership: each `open` allocates what its `close` frees. The graph and `roles` must last as long.
 * Threads: any, but one at a time for each graph. */
#pragma once

#include "analysis/causes/graph.h"
#include "analysis/edges/teams.h"
#include "analysis/edges/threads.h"
#include "analysis/efficiency/placement.h"

/* waits.c. A wait of no length is left out. */
void add_wait(struct wait_graph *graph, uint32_t row, struct thread_wait wait);

/* The wait of so many ns that ends with this edge's partner, or with the edge if it has none. */
struct thread_wait wait_of(const struct edge *edge, double ns);

/* A wait without a cost. Both threads are in step after it, and the critical path may go through
 * it to the partner. */
void add_sync_point(struct wait_graph *graph, const struct edge *edge, double begin);

static inline bool has_other_partner(const struct edge *edge)
{
    return is_known(edge->partner) && thread_of(edge->partner) != thread_of(edge->end);
}

/* team_waits.c, for one process. */
struct team_waits;
struct team_waits *team_waits_open(struct wait_graph *graph, uint32_t process,
                                   const enum team_role *roles);
void team_waits_add(struct team_waits *waits, const struct trace_event *event);
void team_waits_close(struct team_waits *waits);

/* thread_waits.c, likewise. `placements` are those of the process's threads. */
struct thread_waits;
struct thread_waits *thread_waits_open(struct wait_graph *graph, uint32_t process);
void thread_waits_add(struct thread_waits *waits, const struct trace_event *event);
void thread_waits_close(struct thread_waits *waits, const struct thread_placement *placements);
