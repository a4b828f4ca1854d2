/* Splits each call's wait among its operations. Of each cause, the one that has waited longest gets
 * the time that no earlier cause has taken. The others have lost nothing, and need not be kept. */
#include <assert.h>

#include "analysis/edges/matching.h"

/* MPI does not tell whether a send of standard mode has needed its receive. It is taken to have if
 * it has UNBUFFERED_BYTES; or MAY_WAIT_BYTES, and the receive was posted during the call; or if it
 * has waited CLEAR_WAIT_NS for the receive. */
enum {
    MAY_WAIT_BYTES = 4 << 10,
    CLEAR_WAIT_NS = 10000
};

/* fmin and fmax would be calls into libm. */
HOT double lesser(double a, double b)
{
    return a < b ? a : b;
}

HOT double greater(double a, double b)
{
    return a > b ? a : b;
}

HOT enum wait_cause cause_of(const struct mpi_operation *operation)
{
    if (operation->transfer.kind == OPERATION_SEND)
        return WAIT_LATE_RECEIVER;
    if (operation->transfer.kind == OPERATION_COLLECTIVE)
        return WAIT_COLLECTIVE;
    return WAIT_LATE_SENDER;
}

HOT bool was_probed(const struct mpi_operation *operation)
{
    return operation->transfer.kind == OPERATION_RECEIVE && operation->probe;
}

HOT bool may_have_waited(const struct mpi_operation *operation)
{
    if (operation->transfer.kind == OPERATION_SEND)
        return is_known(operation->partner) && operation->partner.time <= operation->end.time &&
               !(operation->transfer.flags & SEND_BUFFERED);
    return is_known(operation->partner) && !is_start_or_stop(&operation->transfer) &&
           !was_probed(operation);
}

/* The time in which it may have waited. For a request, that starts with the polls before the call.
 * It stops when the partner comes, or at its own end if wrong clocks put the partner after that. */
HOT struct time_range wait_range_of(const struct completing_call *call,
                                    const struct mpi_operation *operation)
{
    double from = call->begin;

    if (!(operation->transfer.flags & REQUEST_BLOCKING))
        from = lesser(greater(operation->start.time, call->polls_since), call->begin);
    return (struct time_range){from, lesser(operation->partner.time, operation->end.time)};
}

/* The time in the call itself, and in the polls that have led up to it. */
HOT double waiting_in(const struct completing_call *call, double from, double until)
{
    double polled = call->polls ? polls_between(call->polls, from, lesser(until, call->begin)) : 0;

    return polled + greater(until - greater(from, call->begin), 0);
}

HOT bool needs_its_receive(const struct mpi_operation *send, const struct edge *edge)
{
    const struct transfer *transfer = &send->transfer;

    return is_known(send->end) && may_have_waited(send) &&
           (transfer->flags & SEND_SYNCHRONOUS || transfer->bytes >= UNBUFFERED_BYTES ||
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

/* A message has a wait group of its own, at which only its partner arrives. */
HOT struct wait_group_name wait_group_at(struct point partner)
{
    uint64_t key = wait_group_key(WAIT_GROUP_AT_POINT, thread_of(partner), number_of(partner));

    return (struct wait_group_name){key, partitions.own};
}

/* `polled` is the time in which the call's polls have waited; it is empty if they have not. */
static void give_edge(struct matching *matching, struct mpi_operation *operation, double lost,
                      struct time_range polled)
{
    const struct completing_call *call = operation->call;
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
        edge.cause == WAIT_COLLECTIVE ? operation->wait_group : wait_group_at(edge.partner);
    edge.transfer = operation->transfer;
    edge.site = call ? call->site : TRACE_NO_NAME;
    edge.was_probed = was_probed(operation);
    edge.receiver_stall = operation->receiver_stall;
    edge.poll = call && polled.from < polled.until ? call->polls->first : (struct point){0};
    edge.polled_from = polled.from;
    edge.polled_until = polled.until;
    if (matching->consumer->arrival && edge.is_bound && edge.cause != WAIT_COLLECTIVE) {
        struct arrival arrival = {.point = edge.partner,
                                  .wait_group = edge.wait_group,
                                  .arrivals_needed = 1,
                                  .waiters =
                                      edge.cause == WAIT_LATE_SENDER ? operation->waiters : 1};
        give_arrival(matching, &arrival);
    }
    matching->consumer->edge(matching->consumer->context, &edge);
    operation_free(matching, operation);
}

static void split_wait(struct matching *matching, const struct completing_call *call)
{
    struct time_range taken = {INFINITY, -INFINITY}; /* by the earlier causes */
    double lost[WAIT_MPI_CAUSES] = {0};

    for (int cause = 0; cause < WAIT_MPI_CAUSES; cause++) {
        if (!call->longest[cause])
            continue;
        struct time_range own = wait_range_of(call, call->longest[cause]);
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

HOT void count_down(struct matching *matching, struct completing_call *call)
{
    assert(call->unresolved);
    if (--call->unresolved)
        return;
    split_wait(matching, call);
    if (call->polls) {
        free(call->polls->runs.items);
        free(call->polls);
    }
    pool_give(call->pool, call);
}

/* Keeps the longest wait of its cause in the call, and returns the other operation, if there is
 * one. Of equal waits the earlier event is kept, so that the order of resolving makes no
 * difference. */
HOT struct mpi_operation *keep_longer(struct completing_call *call, struct mpi_operation *operation)
{
    if (!may_have_waited(operation))
        return operation;
    enum wait_cause cause = cause_of(operation);
    struct mpi_operation *before = call->longest[cause];
    struct time_range range = wait_range_of(call, operation);
    double waited = waiting_in(call, range.from, range.until);

    if (waited < call->waited[cause])
        return operation;
    if (waited == call->waited[cause] && (!before || operation->end.id > before->end.id))
        return operation;
    call->longest[cause] = operation;
    call->waited[cause] = waited;
    return before;
}

void operation_resolve(struct matching *matching, struct mpi_operation *operation)
{
    if (!matching->consumer->edge) {
        operation_free(matching, operation);
        return;
    }
    struct completing_call *call = operation->call;
    struct mpi_operation *shorter = call ? keep_longer(call, operation) : operation;

    if (shorter)
        give_edge(matching, shorter, 0, (struct time_range){0});
    if (call)
        count_down(matching, call);
}

/* The call may be missing from the trace, and then begins with the end of its operation. */
HOT struct completing_call *new_call(struct matching *matching, const struct calling_thread *caller,
                                     const struct mpi_operation *ended)
{
    struct pool *pool = &pools_for(matching, ended->transfer.kind)->calls;
    struct completing_call *call = pool_take(pool, sizeof *call);

    *call = (struct completing_call){.unresolved = 1,
                                     .name = caller->name,
                                     .site = caller->site,
                                     .pool = pool,
                                     .begin = caller->name != TRACE_NO_NAME ? (double)caller->begin
                                                                            : ended->end.time,
                                     .polls_since = (double)caller->polls_since};
    return call;
}

void call_add(struct matching *matching, struct calling_thread *caller, struct mpi_operation *ended)
{
    if (!caller->call)
        caller->call = new_call(matching, caller, ended);
    struct completing_call *call = caller->call;

    if (caller->has_received && caller->polls.runs.count && !call->polls) {
        call->polls = NEW(struct poll_history, 1);
        *call->polls = caller->polls;
        caller->polls = (struct poll_history){0};
    }
    call->unresolved++;
    ended->call = call;
}

void call_end(struct matching *matching, struct calling_thread *caller)
{
    count_down(matching, caller->call);
    caller->call = NULL;
}
