#include "analysis/compensate/builder.h"

static bool is_for_lock(const struct edge *edge)
{
    return edge->cause == WAIT_MUTEX || edge->cause == WAIT_OTHER;
}

static void count_wait(struct thread_findings *thread, const struct edge *edge)
{
    double waited = fmax(edge->waited, 0);

    thread->waited += waited;
    thread->is_in_team |= edge->cause == WAIT_FORK;
    if (edge->cause >= WAIT_JOIN && !is_known(edge->partner) && !edge->lacks_partner)
        thread->timed_out += waited;
    else if (is_for_lock(edge) && is_known(edge->partner))
        thread->competing += waited;
}

/* For a partner in another thread that has no wait group. If that thread mostly sleeps, it has held
 * a lock only by chance, and most likely ends when it is told to. So it should delay nobody. */
static void follow_partner(struct timestamp_builder *builder, const struct edge *edge)
{
    bool sleeps = mostly_sleeps(&builder->findings[thread_of(edge->partner)]);
    bool joins_sleeper = sleeps && edge->cause == WAIT_JOIN;

    if (sleeps && is_for_lock(edge))
        return;
    builder->findings[thread_of(edge->end)].joins_sleeper |= joins_sleeper;
    bool is_loose = joins_sleeper || is_for_lock(edge);
    builder_wait(
        builder,
        action_following(is_loose ? ACTION_FOLLOWS_LOOSELY : ACTION_FOLLOWS_THREAD, edge->partner));
}

static void add_edge(void *context, const struct edge *edge)
{
    struct timestamp_builder *builder = context;

    if (is_known(edge->partner) && edge->is_bound)
        builder_wait(builder,
                     (struct wait_action){ACTION_FOLLOWS, .partition = edge->wait_group.partition,
                                          .wait_group = edge->wait_group.key,
                                          .partner = edge->partner.time, .slack = NAN});
    else if (is_known(edge->partner) && thread_of(edge->partner) != thread_of(edge->end))
        follow_partner(builder, edge);
    if (edge->is_last)
        *APPEND(&builder->batch->actions) =
            (struct wait_action){ACTION_REMOVES, .partition = edge->wait_group.partition,
                                 .wait_group = edge->wait_group.key};
    builder->has_started |= edge->cause == WAIT_FORK;
    count_wait(&builder->findings[thread_of(edge->end)], edge);
}

static void add_arrival(void *context, const struct arrival *arrival)
{
    struct timestamp_builder *builder = context;

    *PUSH(&builder->batch->actions) = action_of_arrival(arrival);
}

struct edge_consumer builder_consumer(struct timestamp_builder *builder)
{
    return (struct edge_consumer){builder, .edge = add_edge, .arrival = add_arrival};
}
