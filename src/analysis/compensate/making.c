#include "analysis/compensate/making.h"

static bool is_for_lock(const struct edge *edge)
{
    return edge->cause == WAIT_MUTEX || edge->cause == WAIT_OTHER;
}

static void note_wait(struct thread_findings *thread, const struct edge *edge)
{
    double waited = fmax(edge->waited, 0);

    thread->waited += waited;
    thread->is_in_team |= edge->cause == WAIT_FORK;
    if (edge->cause >= WAIT_JOIN && !is_known(edge->partner) && !edge->lacks_partner)
        thread->timed_out += waited;
    else if (is_for_lock(edge) && is_known(edge->partner))
        thread->competing += waited;
}

/* A sleeper holds a lock by chance, and mostly ends because it has been told to. */
static void follow_partner(struct making *making, const struct edge *edge)
{
    struct point partner = edge->partner;
    bool sleeps = mostly_sleeps(&making->threads[thread_of(partner)]),
         joins_sleeper = sleeps && edge->cause == WAIT_JOIN;

    if (sleeps && is_for_lock(edge))
        return;
    making->threads[thread_of(edge->end)].joins_sleeper |= joins_sleeper;
    bool is_loose = joins_sleeper || is_for_lock(edge);
    making_wait(making, tie_to_lane(is_loose ? TIE_FOLLOWS_LOOSELY : TIE_FOLLOWS_LANE, partner));
}

static void add_edge(void *context, const struct edge *edge)
{
    struct making *making = context;

    if (is_known(edge->partner) && edge->is_bound)
        making_wait(making, (struct tie){TIE_FOLLOWS, .partition = edge->wait_group.partition,
                                         .wait_group = edge->wait_group.key,
                                         .partner = edge->partner.time, .slack = NAN});
    else if (is_known(edge->partner) && thread_of(edge->partner) != thread_of(edge->end))
        follow_partner(making, edge);
    if (edge->is_last)
        *APPEND(&making->batch->ties) =
            (struct tie){TIE_REMOVES, .partition = edge->wait_group.partition,
                         .wait_group = edge->wait_group.key};
    making->has_started |= edge->cause == WAIT_FORK;
    note_wait(&making->threads[thread_of(edge->end)], edge);
}

static void add_arrival(void *making, const struct arrival *arrival)
{
    *PUSH(&((struct making *)making)->batch->ties) = tie_of_arrival(arrival);
}

struct edge_consumer making_consumer(struct making *making)
{
    return (struct edge_consumer){making, .edge = add_edge, .arrival = add_arrival};
}
