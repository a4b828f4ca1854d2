/* Once all operations of a call have their partners, splits its wait among them. Of each cause, the
 * one that has waited longest gets the time that no earlier cause has taken. */
#include "analysis/edges/matching.h"

/* A send of standard mode is taken to need its receive: always from the first size on, from the
 * second if that was posted meanwhile, and else if it has clearly ended the call's wait. */
enum {
    WAITS_BYTES = 64 << 10,
    MAY_WAIT_BYTES = 4 << 10,
    CLEAR_WAIT_NS = 10000
};

struct stretch {
    double from, until;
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

/* Ranks start and stop when their launcher lets them, which is not the program's doing. */
HOT bool is_start_or_stop(const struct transfer *transfer)
{
    return transfer->kind == OPERATION_COLLECTIVE &&
           (transfer->collective == COLLECTIVE_INIT || transfer->collective == COLLECTIVE_FINALIZE);
}

HOT bool may_have_waited(const struct operation *operation)
{
    if (operation->transfer.kind == OPERATION_SEND)
        return is_known(operation->partner) && operation->partner.time <= operation->end.time &&
               !(operation->transfer.flags & SEND_BUFFERED);
    return is_known(operation->partner) && !is_start_or_stop(&operation->transfer) &&
           !(operation->transfer.kind == OPERATION_RECEIVE && operation->probe);
}

/* A partner that it must have waited for comes after its end only if the clocks are wrong. */
HOT struct stretch stretch_of(const struct call *call, const struct operation *operation)
{
    double from = operation->transfer.flags & REQUEST_BLOCKING
                      ? call->begin
                      : lesser(greater(operation->start.time, call->polls_since), call->begin);

    return (struct stretch){from, lesser(operation->partner.time, operation->end.time)};
}

/* The time in the call itself, and in the polls that have led up to it. */
HOT double waiting_in(const struct call *call, double from, double until)
{
    double polled =
        call->polls.runs.count ? polls_between(&call->polls, from, lesser(until, call->begin)) : 0;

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
    uint32_t share = process_of_thread(matching->trace, arrival->point.thread)->share;

    if (share == shares.own)
        matching->consumer->arrival(matching->consumer->context, arrival);
    else
        POST_LETTER(share, LETTER_ARRIVAL, *arrival);
}

/* `edge` has what comes from the call. */
HOT void give_edge(struct matching *matching, struct operation *operation, struct edge *edge)
{
    bool sends = operation->transfer.kind == OPERATION_SEND;

    edge->start = operation->start;
    edge->end = operation->end;
    edge->partner = operation->partner;
    edge->partner_end = operation->partner_end;
    edge->cause = cause_of(operation);
    edge->lacks_partner = operation->lacks_partner && !is_start_or_stop(&operation->transfer);
    edge->is_bound = sends ? needs_its_receive(operation, edge) : operation->is_bound;
    edge->transfer = operation->transfer;
    if (edge->cause == WAIT_COLLECTIVE) {
        edge->gate = operation->gate;
    } else if (edge->is_bound) {
        edge->gate = (struct gate_name){
            gate_key(GATE_AT_POINT, edge->partner.thread, edge->partner.number), shares.own};
        if (matching->consumer->arrival)
            give_arrival(matching, &(struct arrival){edge->partner, edge->gate, 1,
                                                     sends ? 1 : operation->waiters, false});
    }
    if (matching->consumer->edge)
        matching->consumer->edge(matching->consumer->context, edge);
    operation->rank->backlog--;
    pool_give(&matching->operations, operation);
}

struct longest {
    const struct operation *operation;
    struct stretch stretch;
    double lost;
};

HOT void find_longest(const struct call *call, struct longest longest[WAIT_MPI_CAUSES])
{
    for (const struct operation *operation = call->first; operation;
         operation = operation->next_in_call) {
        if (!may_have_waited(operation))
            continue;
        struct stretch stretch = stretch_of(call, operation);
        double lost = waiting_in(call, stretch.from, stretch.until);
        if (lost > longest[cause_of(operation)].lost)
            longest[cause_of(operation)] = (struct longest){operation, stretch, lost};
    }
}

/* Returns the stretch that covers them all. */
HOT struct stretch remove_overlaps(const struct call *call, struct longest longest[WAIT_MPI_CAUSES])
{
    struct stretch taken = {INFINITY, -INFINITY};

    for (struct longest *wait = longest; wait < longest + WAIT_MPI_CAUSES; wait++) {
        if (!wait->operation)
            continue;
        struct stretch own = wait->stretch;
        if (taken.from <= taken.until)
            wait->lost = waiting_in(call, own.from, lesser(own.until, taken.from)) +
                         waiting_in(call, greater(own.from, taken.until), own.until);
        taken = (struct stretch){lesser(own.from, taken.from), greater(own.until, taken.until)};
    }
    return taken;
}

static void split_wait(struct matching *matching, struct call *call)
{
    static const struct edge none;
    struct longest longest[WAIT_MPI_CAUSES] = {0};
    struct edge edge = none;

    find_longest(call, longest);
    struct stretch waited = remove_overlaps(call, longest);
    edge.since = call->begin;
    edge.name = call->name;
    if (call->polls.runs.count && waited.from < call->begin) {
        edge.poll = call->polls.first;
        edge.polled_from = waited.from;
        edge.polled_until = lesser(waited.until, call->begin);
    }
    for (struct operation *operation = call->first, *next; operation; operation = next) {
        const struct longest *wait = &longest[cause_of(operation)];
        next = operation->next_in_call;
        edge.lost = wait->operation == operation ? wait->lost : 0;
        give_edge(matching, operation, &edge);
    }
    if (call->polls.runs.items)
        free(call->polls.runs.items);
    pool_give(&matching->calls, call);
}

void operation_resolve(struct matching *matching, struct operation *operation)
{
    if (!operation->call)
        give_edge(matching, operation, &(struct edge){.name = TRACE_NO_NAME});
    else if (!--operation->call->unresolved)
        split_wait(matching, operation->call);
}

void call_add(struct matching *matching, struct caller *caller, struct operation *ended)
{
    struct call *call = caller->call;

    if (!call) {
        call = caller->call = pool_take(&matching->calls, sizeof *call);
        *call = (struct call){.first = ended,
                              .unresolved = 1,
                              .name = caller->name,
                              .begin = caller->name != TRACE_NO_NAME ? (double)caller->begin
                                                                     : ended->end.time,
                              .polls_since = (double)caller->polls_since};
    } else {
        call->last->next_in_call = ended;
    }
    call->last = ended;
    call->unresolved++;
    ended->call = call;
}

void call_end(struct matching *matching, struct caller *caller)
{
    struct call *call = caller->call;

    caller->call = NULL;
    if (caller->has_received && caller->polls.runs.count) {
        call->polls = caller->polls;
        caller->polls = (struct polls){0};
    }
    if (!--call->unresolved)
        split_wait(matching, call);
}
