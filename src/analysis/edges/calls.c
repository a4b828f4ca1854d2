/* Splits each call's wait among its operations. Of each cause, the one that has waited longest gets
 * the time that no earlier cause has taken. The others have lost nothing, and need not be kept. */
#include "analysis/edges/matching.h"

/* A send of standard mode is taken to need its receive: always from WAITS_BYTES on, from this
 * size if that was posted meanwhile, and else if it has clearly ended the call's wait. */
enum {
    MAY_WAIT_BYTES = 4 << 10,
    CLEAR_WAIT_NS = 10000
};

HOT double lesser(double a, double b)
{
    return a < b ? a : b;
}

HOT double greater(double a, double b)
{
    return a > b ? a : b;
}

HOT enum wait_cause cause_of(const struct operation *operation)
{
    return operation->transfer.kind == OPERATION_SEND         ? WAIT_LATE_RECEIVER
           : operation->transfer.kind == OPERATION_COLLECTIVE ? WAIT_COLLECTIVE
                                                              : WAIT_LATE_SENDER;
}

HOT bool was_probed(const struct operation *operation)
{
    return operation->transfer.kind == OPERATION_RECEIVE && operation->probe;
}

HOT bool may_have_waited(const struct operation *operation)
{
    if (operation->transfer.kind == OPERATION_SEND)
        return is_known(operation->partner) && operation->partner.time <= operation->end.time &&
               !(operation->transfer.flags & SEND_BUFFERED);
    return is_known(operation->partner) && !is_start_or_stop(&operation->transfer) &&
           !was_probed(operation);
}

/* A partner that it must have waited for comes after its end only if the clocks are wrong. */
HOT struct time_range stretch_of(const struct call *call, const struct operation *operation)
{
    double from = operation->transfer.flags & REQUEST_BLOCKING
                      ? call->begin
                      : lesser(greater(operation->start.time, call->polls_since), call->begin);

    return (struct time_range){from, lesser(operation->partner.time, operation->end.time)};
}

/* The time in the call itself, and in the polls that have led up to it. */
HOT double waiting_in(const struct call *call, double from, double until)
{
    double polled = call->polls ? polls_between(call->polls, from, lesser(until, call->begin)) : 0;

    return polled + greater(until - greater(from, call->begin), 0);
}

HOT bool needs_its_receive(const struct operation *send, const struct edge *edge)
{
    const struct transfer *transfer = &send->transfer;

    return is_known(send->end) && may_have_waited(send) &&
           (transfer->flags & SEND_SYNCHRONOUS || transfer->bytes >= WAITS_BYTES ||
            (transfer->bytes >= MAY_WAIT_BYTES && send->partner.time > edge->since) ||
            edge->lost >= CLEAR_WAIT_NS);
}

void give_arrival(struct matching *matching, const struct arrival *arrival)
{
    if (!matching->consumer->arrival)
        return;
    uint32_t partition = process_of_thread(matching->trace, thread_of(arrival->point))->partition;

    if (partition == partitions.own)
        matching->consumer->arrival(matching->consumer->context, arrival);
    else
        SEND_PACKET(partition, PACKET_ARRIVAL, *arrival);
}

/* `polled` is the stretch in which the call's polls have waited, if it has lost any time. */
static void give_edge(struct matching *matching, struct operation *operation, double lost,
                      struct time_range polled)
{
    const struct call *call = operation->call;
    struct edge edge; /* clearing it first would take as long as filling it */

    edge.start = operation->start;
    edge.end = operation->end;
    edge.partner = operation->partner;
    edge.partner_end = operation->partner_end;
    edge.since = call ? call->begin : 0;
    edge.lost = lost;
    edge.cause = cause_of(operation);
    edge.name = call ? call->name : TRACE_NO_NAME;
    edge.lacks_partner = operation->lacks_partner && !is_start_or_stop(&operation->transfer);
    edge.is_bound = edge.cause == WAIT_LATE_RECEIVER ? needs_its_receive(operation, &edge)
                                                     : operation->is_bound;
    edge.wait_group =
        edge.cause == WAIT_COLLECTIVE
            ? operation->wait_group
            : (struct wait_group_name){wait_group_key(WAIT_GROUP_AT_POINT, thread_of(edge.partner),
                                                      number_of(edge.partner)),
                                       partitions.own};
    edge.transfer = operation->transfer;
    edge.site = call ? call->site : TRACE_NO_NAME;
    edge.was_probed = was_probed(operation);
    edge.receiver_stall = operation->receiver_stall;
    edge.poll = call && polled.from < polled.until ? call->polls->first : (struct point){0};
    edge.polled_from = polled.from;
    edge.polled_until = polled.until;
    if (matching->consumer->arrival && edge.is_bound && edge.cause != WAIT_COLLECTIVE)
        give_arrival(matching, &(struct arrival){
                                   edge.partner, edge.wait_group, 1,
                                   edge.cause == WAIT_LATE_SENDER ? operation->waiters : 1, false});
    matching->consumer->edge(matching->consumer->context, &edge);
    operation_free(matching, operation);
}

static void split_wait(struct matching *matching, const struct call *call)
{
    struct time_range taken = {INFINITY, -INFINITY};
    double lost[WAIT_MPI_CAUSES] = {0};

    for (int cause = 0; cause < WAIT_MPI_CAUSES; cause++) {
        if (!call->longest[cause])
            continue;
        struct time_range own = stretch_of(call, call->longest[cause]);
        lost[cause] = waiting_in(call, own.from, lesser(own.until, taken.from));
        if (taken.from <= taken.until)
            lost[cause] += waiting_in(call, greater(own.from, taken.until), own.until);
        taken = (struct time_range){lesser(own.from, taken.from), greater(own.until, taken.until)};
    }
    taken.until = call->polls ? lesser(taken.until, call->begin) : -INFINITY;
    for (int cause = 0; cause < WAIT_MPI_CAUSES; cause++)
        if (call->longest[cause])
            give_edge(matching, call->longest[cause], lost[cause], taken);
}

HOT void count_down(struct matching *matching, struct call *call)
{
    if (--call->unresolved)
        return;
    split_wait(matching, call);
    if (call->polls) {
        free(call->polls->runs.items);
        free(call->polls);
    }
    pool_give(call->pool, call);
}

/* Returns the one that is not the longest of its cause, if any. The order must not matter. */
HOT struct operation *keep_longer(struct call *call, struct operation *operation)
{
    if (!may_have_waited(operation))
        return operation;
    enum wait_cause cause = cause_of(operation);
    struct operation *before = call->longest[cause];
    struct time_range stretch = stretch_of(call, operation);
    double waited = waiting_in(call, stretch.from, stretch.until);

    if (waited != call->waited[cause] ? waited < call->waited[cause]
                                      : !before || operation->end.id > before->end.id)
        return operation;
    call->longest[cause] = operation;
    call->waited[cause] = waited;
    return before;
}

void operation_resolve(struct matching *matching, struct operation *operation)
{
    if (!matching->consumer->edge)
        return operation_free(matching, operation);
    struct call *call = operation->call;
    struct operation *shorter = call ? keep_longer(call, operation) : operation;

    if (shorter)
        give_edge(matching, shorter, 0, (struct time_range){0});
    if (call)
        count_down(matching, call);
}

void call_add(struct matching *matching, struct caller *caller, struct operation *ended)
{
    struct pool *pool = &matching->calls[ended->transfer.kind == OPERATION_COLLECTIVE];

    if (!caller->call)
        *(caller->call = pool_take(pool, sizeof(struct call))) =
            (struct call){1,
                          caller->name,
                          caller->site,
                          pool,
                          caller->name != TRACE_NO_NAME ? (double)caller->begin : ended->end.time,
                          .polls_since = (double)caller->polls_since};
    if (caller->has_received && caller->polls.runs.count && !caller->call->polls) {
        *(caller->call->polls = NEW(struct polls, 1)) = caller->polls;
        caller->polls = (struct polls){0};
    }
    caller->call->unresolved++;
    ended->call = caller->call;
}

void call_end(struct matching *matching, struct caller *caller)
{
    count_down(matching, caller->call);
    caller->call = NULL;
}
