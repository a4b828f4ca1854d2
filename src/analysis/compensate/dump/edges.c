/* Who has waited for whom in the text of pj_dump. The text has no requests, so the name of a
 * call and the size of its message tell whether a send has waited. Its clocks may be wrong in
 * any way, so a receive waits for its send whatever they say. */
#include "analysis/compensate/dump/dump.h"

static struct point point_of(const struct dump *dump, uint32_t container, uint32_t state, int end)
{
    return point_at(dump->states.items[state].times[end], container, point_number(state, end));
}

/* Whether the sending call waits for the receive, and does not leave that to a later MPI_Wait. */
static bool waits_itself(const struct dump *dump, const struct dump_link *link)
{
    enum call_class call = call_of(dump, link->send);

    return is_synchronous(dump, link) && call != CALL_ISEND && call != CALL_ISSEND;
}

/* For a send, or with `is_wait` for the call that completes it. Returns as dump_edge does. A send
 * that ended before its receive began was not synchronous, whatever its size. */
static bool find_receiver(const struct dump *dump, const struct dump_link *link, bool is_wait,
                          struct edge *edge)
{
    struct point received = point_of(dump, link->to, link->receive, END);

    if (is_wait && !is_synchronous(dump, link)) { /* it waits only until the message is copied */
        edge->cause = WAIT_OTHER;
        edge->partner = point_of(dump, link->from, link->send, END);
        return true;
    }
    edge->cause = WAIT_LATE_RECEIVER;
    edge->partner = is_wait && received.time < edge->end.time
                        ? received
                        : point_of(dump, link->to, link->post, START);
    edge->is_bound = edge->partner.time <= edge->end.time;
    return is_wait || waits_itself(dump, link);
}

bool dump_edge(const struct dump *dump, uint32_t container, uint32_t state,
               struct dependency dependency, struct edge *edge)
{
    edge->start = point_of(dump, container, state, START);
    edge->end = point_of(dump, container, state, END);
    edge->is_bound = true;
    if (dependency.kind == ON_MEMBER) {
        uint32_t last = dump->members.items[dependency.index].needs;
        edge->cause = WAIT_COLLECTIVE;
        edge->partner = point_of(dump, dump->members.items[last].container,
                                 dump->members.items[last].state, START);
        edge->wait_group.key = wait_group_key(WAIT_GROUP_OF_COLLECTIVE, 0, last);
        return true;
    }
    const struct dump_link *link = &dump->links.items[dependency.index];
    edge->transfer.bytes = link->bytes;
    edge->transfer.flags = waits_itself(dump, link) ? SEND_SYNCHRONOUS : 0;
    if (dependency.kind == ON_RECEIVE) {
        edge->cause = WAIT_LATE_SENDER;
        edge->partner = point_of(dump, link->from, link->send, START);
        edge->partner_end = point_of(dump, link->from, link->send, END);
    } else if (!find_receiver(dump, link, dependency.kind == ON_WAIT, edge)) {
        return false;
    }
    edge->wait_group.key = wait_group_key(WAIT_GROUP_AT_POINT, 0, number_of(edge->partner));
    return true;
}
