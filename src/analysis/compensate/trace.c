#include "analysis/compensate/trace.h"

#include <string.h>

#include "analysis/compensate/partners.h"
#include "analysis/compensate/rewrite.h"
#include "analysis/cost.h"

struct thread_lane {
    struct lane lane;
    struct ledger ledger;
    double owed;     /* the cost of its latest events */
    uint32_t leader; /* the thread whose shift it takes while it has none of its own */
    bool started, samples;
};

struct compensation {
    struct trace *trace;
    struct outcome *outcome;
    struct thread_lane *threads;
    struct partners partners;
    struct rewrite rewrite;
    moment_events moment;
    ARRAY(char) payloads;
};

static void move_moment(struct compensation *compensation)
{
    const moment_events *events = &compensation->moment;
    uint32_t number = events->items->thread;
    struct thread_lane *thread = &compensation->threads[number];
    double time = (double)events->items->time, cost = thread->owed,
           led = compensation->threads[thread->leader].lane.shift;
    double waited = 0;
    size_t offset = 0;

    thread->owed = 0;
    EACH (event, events) {
        event->payload = event->payload_size ? compensation->payloads.items + offset : NULL;
        offset += event->payload_size;
        if (event->type == TRACE_CALLS && time > thread->lane.measured && thread->started) {
            /* The wait moves to the call that ends it, which its partner holds. */
            double length = time - thread->lane.measured;
            waited =
                partners_polls_waited(&compensation->partners, number, thread->lane.measured, time);
            cost += least(ledger_spent(&thread->ledger, event), length) * (1 - waited / length);
        } else if (event->type == TRACE_STALL) {
            cost += ledger_spent(&thread->ledger, event);
        }
        thread->owed += ledger_charge(&thread->ledger, event);
    }
    if (!thread->started || thread->samples || partners_only_idled(&compensation->partners, events))
        thread->lane.shift = led;
    thread->started = true;
    struct hold hold = partners_hold(&compensation->partners, &thread->lane, events);
    hold.own_slack += waited;
    double moved =
        lane_move(&thread->lane, time, cost, CARRIED_EVENTS * thread->ledger.region, hold,
                  thread->samples ? &(struct outcome){0} : compensation->outcome, number);
    partners_note(&compensation->partners, events, moved);
    EACH (event, events)
        rewrite_event(&compensation->rewrite, event, moved);
    compensation->moment.count = compensation->payloads.count = 0;
}

/* A thread's events of one time move together, since a later one may say what they waited for. */
static void visit(void *context, const struct trace_event *event)
{
    enum {
        MOMENT_MAX = 1 << 16
    };
    struct compensation *compensation = context;
    const struct trace_event *first = compensation->moment.items;

    if (compensation->moment.count &&
        (first->time != event->time || first->thread != event->thread ||
         compensation->moment.count == MOMENT_MAX))
        move_moment(compensation);
    *PUSH(&compensation->moment) = *event;
    if (event->payload_size)
        memcpy(AT(&compensation->payloads, compensation->payloads.count + event->payload_size - 1) +
                   1 - event->payload_size,
               event->payload, event->payload_size);
}

/* Threads follow the first of their process, and samples the longest-lived such thread of their
 * node. */
static void find_leaders(struct compensation *compensation)
{
    const struct trace *trace = compensation->trace;
    struct tare_map by_host = {0}; /* -> thread + 1 */

    EACH (process, &trace->processes) {
        uint64_t *leader = map_at(&by_host, tare_hash_text(process->header.host), 0);
        const struct trace_process *best = *leader ? process_of_thread(trace, *leader - 1) : NULL;
        if (!is_sampler(process) && process->thread_count &&
            (!best || process->end - process->start > best->end - best->start))
            *leader = process->first_thread + 1;
    }
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const struct trace_process *process = process_of_thread(trace, i);
        uint64_t on_host = *map_at(&by_host, tare_hash_text(process->header.host), 0);
        compensation->threads[i] = (struct thread_lane){
            .lane = NEW_LANE,
            .ledger.ns_per_tick = process->ns_per_tick,
            .leader = is_sampler(process) && on_host ? on_host - 1 : process->first_thread,
            .samples = is_sampler(process)};
    }
    tare_map_free(&by_host);
}

static double end_of(const struct compensation *compensation, const struct trace_process *process)
{
    double measured = (double)process->start, moved = measured;

    for (uint32_t i = 0; i < process->thread_count; i++) {
        const struct lane *lane = &compensation->threads[process->first_thread + i].lane;
        measured = greatest(measured, lane->measured);
        moved = greatest(moved, lane->moved);
    }
    if (is_sampler(process) && process->thread_count)
        return greatest(
            moved, (double)process->end -
                       compensation->threads[compensation->threads[process->first_thread].leader]
                           .lane.shift);
    return moved + ((double)process->end - measured);
}

int compensate_trace(struct trace *trace, const char *folder, bool lower, struct outcome *outcome)
{
    if (is_summary(trace))
        return refuse_summary("compensated");
    struct compensation compensation = {.trace = trace,
                                        .outcome = outcome,
                                        .threads = NEW(struct thread_lane, trace->threads.count)};
    int error = partners_read(&compensation.partners, trace, lower);

    *outcome = (struct outcome){.before = (double)trace->end};
    if (!error && !(error = rewrite_open(&compensation.rewrite, trace, folder))) {
        find_leaders(&compensation);
        error = trace_pass(trace_read_merged(trace), visit, &compensation);
        if (compensation.moment.count)
            move_moment(&compensation);
    }
    for (uint32_t i = 0; i < compensation.rewrite.files.count; i++) {
        double end = end_of(&compensation, &trace->processes.items[i]);
        int unwritten = rewrite_close_process(&compensation.rewrite, i, end);
        error = error ? error : unwritten;
        outcome->after = greatest(outcome->after, end);
    }
    rewrite_free(&compensation.rewrite);
    partners_free(&compensation.partners);
    free(compensation.threads);
    free(compensation.moment.items);
    free(compensation.payloads.items);
    return error;
}
