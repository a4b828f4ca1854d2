#include "analysis/compensate/making.h"

static void note_cause(struct findings *findings, const struct edge *edge)
{
    bool is_for_lock = edge->cause == WAIT_MUTEX || edge->cause == WAIT_OTHER;

    if (edge->cause >= WAIT_JOIN && !is_known(edge->partner) && !edge->lacks_partner)
        findings->timed_out += edge->waited;
    else if (is_for_lock && is_known(edge->partner))
        findings->competing += edge->end.time - edge->start.time;
}

static void add_edge(void *context, const struct edge *edge)
{
    struct making *making = context;
    struct point partner = edge->partner;

    if (is_known(partner) && edge->is_bound)
        making_wait(making,
                    (struct tie){TIE_FOLLOWS, .share = edge->gate.share, .gate = edge->gate.key,
                                 .partner = partner.time, .slack = NAN});
    else if (is_known(partner) && thread_of(partner) != thread_of(edge->end))
        making_wait(making, (struct tie){TIE_FOLLOWS_LANE, .lane = thread_of(partner),
                                         .time_in_lane = partner.time, .partner = partner.time,
                                         .slack = NAN});
    if (edge->is_last)
        *APPEND(&making->batch->ties) =
            (struct tie){TIE_REMOVES, .share = edge->gate.share, .gate = edge->gate.key};
    making->has_started |= edge->cause == WAIT_FORK;
    note_cause(making->findings, edge);
}

static void add_arrival(void *making, const struct arrival *arrival)
{
    *PUSH(&((struct making *)making)->batch->ties) = tie_of_arrival(arrival);
}

struct edge_consumer making_consumer(struct making *making)
{
    return (struct edge_consumer){making, .edge = add_edge, .arrival = add_arrival};
}
