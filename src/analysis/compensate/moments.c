#include "analysis/compensate/moments.h"

#include <sys/param.h>

#include "analysis/compensate/span_order.h"
#include "analysis/cost.h"
#include "analysis/edges/messages.h"
#include "analysis/edges/teams.h"
#include "format/reader/inline.h"

enum {
    MOMENT_EVENTS_MAX = 1 << 16
};

struct thread {
    struct ledger ledger;
    double previous; /* the time of its latest moment */
    double owed;     /* the cost of its latest events */
    double polled_from, polled_until;
    uint64_t numbered;
    struct steps steps;
    uint32_t leader; /* the thread whose shift it takes while it has none of its own */
    bool samples;
};

struct process_actor {
    ARRAY(uint32_t) processes; /* none once it has ended */
    struct trace_cursor *cursor;
    struct trace_event next; /* read, but in no moment yet */
    bool has_threads;        /* more than one */
    struct teams teams;
    struct span_order spans;
};

/* The moment that is being made. */
struct making {
    struct moment *moment; /* the last of the batch, or NULL */
    struct batch *batch;
    size_t first_tie;
    double partner; /* the latest */
    double polled;  /* in a run that has waited */
    bool has_arrived, has_started, has_idled;
};

struct front {
    struct moving *moving;
    const struct notes *notes;
    struct thread *threads;
    struct process_actor *actors; /* by process, from the share's first */
    enum team_role *roles;
    bool has_teams;
    uint32_t idle; /* its name */
    struct edge_consumer consumer;
    struct process_actor *actor; /* whose batch is being filled */
    struct making making;
};

/* Until the moment is complete, a tie's slack is that of a message that may have been under way. */
static void add_wait(struct making *making, struct tie tie)
{
    making->partner = greatest(making->partner, tie.partner);
    *APPEND(&making->batch->ties) = tie;
}

static void add_team_edge(void *context, const struct edge *edge)
{
    struct making *making = context;

    if (edge->is_bound && is_known(edge->partner))
        add_wait(making, (struct tie){TIE_FOLLOWS, edge->gate.share, edge->gate.key,
                                      .partner = edge->partner.time, .slack = NAN});
    if (edge->is_last)
        *APPEND(&making->batch->ties) =
            (struct tie){TIE_REMOVES, edge->gate.share, edge->gate.key, .slack = 0};
    making->has_started |= edge->cause == WAIT_FORK;
}

static void add_team_arrival(void *making, const struct arrival *arrival)
{
    *PUSH(&((struct making *)making)->batch->ties) = tie_of_arrival(arrival);
}

/* For the upper bound, a message may have been under way for as long as those that were awaited. */
static double transfer_slack(const struct front *front, const struct note *note, double now)
{
    if (note->kind != NOTE_RECEIVES || front->moving->lower)
        return NAN;
    return greatest(0, now - note->partner - front->notes->transfers[note->size_class]);
}

static void add_note(struct front *front, struct thread *thread, const struct note *note)
{
    struct making *making = &front->making;

    if (note->kind == NOTE_ARRIVES) {
        *APPEND(&making->batch->ties) = tie_of_arrival(&(struct arrival){
            .gate = {note->gate, note->share}, note->crowd, note->waiters, note->opens_next});
        making->has_arrived = true;
    } else if (note->kind == NOTE_POLLS) {
        thread->polled_from = note->polled_from;
        thread->polled_until = note->polled_until;
    } else if (note->kind != NOTE_NONE) {
        add_wait(making, (struct tie){TIE_WAITS, note->share, note->gate, .partner = note->partner,
                                      .slack = transfer_slack(front, note, making->moment->time)});
    }
}

/* The wait of polls moves to the call that ends it, which its partner holds. */
static void add_polls(struct making *making, const struct thread *thread,
                      const struct trace_event *event)
{
    double now = making->moment->time, length = now - thread->previous;

    if (!(length > 0 && length < INFINITY))
        return;
    making->polled = greatest(0, least(now, thread->polled_until) -
                                     greatest(thread->previous, thread->polled_from));
    making->moment->cost +=
        least(ledger_spent(&thread->ledger, event), length) * (1 - making->polled / length);
}

HOT void add_event(struct front *front, struct process_actor *actor, struct thread *thread,
                   const struct trace_event *event)
{
    struct making *making = &front->making;

    making->moment->note++;
    if (event->type == TRACE_CALLS)
        add_polls(making, thread, event);
    else if (event->type == TRACE_STALL)
        making->moment->cost += ledger_spent(&thread->ledger, event);
    else if (event->type == TRACE_READING)
        thread->owed += ledger_reading(&thread->ledger, event);
    thread->owed += ledger_charge(&thread->ledger, event);
    if (!actor->has_threads || thread->samples)
        return;
    if (is_type(event->type, REGION_TYPES))
        making->has_idled =
            event->type == TRACE_END && (making->has_idled || event->name == front->idle);
    if (front->has_teams)
        teams_add(&actor->teams, event);
    if (is_type(event->type, SPAN_TYPES | TRACE_TYPE(OPENMP_CREATION)))
        span_order_add(&actor->spans, front->moving->trace, event, making->batch);
}

/* The moment comes as long after its last partner as it did. */
HOT void settle_waits(struct making *making, double previous)
{
    double slack = moment_meets(making->moment, previous,
                                making->partner = greatest(making->partner, previous));

    for (size_t i = making->first_tie; i < making->batch->ties.count; i++) {
        struct tie *tie = &making->batch->ties.items[i];
        if (tie->kind >= TIE_ARRIVES || tie->slack == INFINITY ||
            tie->partner + tie->slack < making->partner)
            continue;
        tie->partner = making->partner;
        tie->slack = slack;
    }
}

HOT void begin_moment(struct front *front, const struct trace_event *event)
{
    struct making *making = &front->making;
    struct thread *thread = &front->threads[event->thread];
    double time = (double)event->time, owed = time > thread->previous ? thread->owed : 0;

    thread->owed -= owed;
    making->moment = APPEND(&making->batch->moments);
    *making->moment =
        (struct moment){time, owed, .lane = event->thread, .is_counted = !thread->samples};
    making->first_tie = making->batch->ties.count;
    making->partner = -INFINITY;
    making->polled = 0;
    making->has_arrived = making->has_started = making->has_idled = false;
}

HOT void end_moment(struct front *front)
{
    struct making *making = &front->making;
    struct moment *moment = making->moment;

    if (!moment)
        return;
    struct process_actor *actor = front->actor;
    struct thread *thread = &front->threads[moment->lane];
    bool is_led = thread->previous == -INFINITY || thread->samples ||
                  (making->has_idled && !making->has_started);

    if (actor->teams.arriving)
        teams_settle(&actor->teams);
    if (making->partner > -INFINITY)
        settle_waits(making, thread->previous);
    moment->own_slack += making->polled;
    moment->carry = CARRIED_EVENTS * thread->ledger.region;
    moment->leader = is_led ? thread->leader : moment->lane;
    moment->ties = making->batch->ties.count - making->first_tie;
    thread->previous = moment->time;
}

/* A thread's events of one time move together, since a later one may say what they waited for. But
 * one that waits after another has arrived would wait for itself. */
HOT bool belongs(const struct making *making, const struct trace_event *event,
                 const struct note *note)
{
    return making->moment && making->moment->time == (double)event->time &&
           making->moment->lane == event->thread && making->moment->note < MOMENT_EVENTS_MAX &&
           !(note && making->has_arrived &&
             (note->kind == NOTE_WAITS || note->kind == NOTE_RECEIVES));
}

HOT const struct note *note_for(const struct front *front, const struct trace_event *event)
{
    if (!is_type(event->type, NUMBERED_TYPES))
        return NULL;
    return store_read(front->notes->store, event->thread,
                      front->threads[event->thread].numbered + 1);
}

HOT void visit(void *context, const struct trace_event *event)
{
    struct front *front = context;
    struct thread *thread = &front->threads[event->thread];
    const struct note *note = note_for(front, event);

    if (!belongs(&front->making, event, note)) {
        end_moment(front);
        begin_moment(front, event);
    }
    thread->numbered += note != NULL;
    if (note && note->kind)
        add_note(front, thread, note);
    add_event(front, front->actor, thread, event);
}

static __attribute__((noinline)) void visit_one(struct front *front,
                                                const struct trace_event *event)
{
    visit(front, event);
}

/* A batch ends with a whole moment, so the event after that is kept for the next. */
static int fill(void *context, uint32_t number, size_t wanted, struct batch *batch)
{
    struct front *front = context;
    struct process_actor *actor = front->actor = &front->actors[number];

    if (!actor->processes.count)
        return 0;
    front->making = (struct making){.batch = batch};
    if (actor->cursor)
        visit_one(front, &actor->next);
    else
        actor->cursor = must(trace_read(
            front->moving->trace,
            (struct trace_selection){ALL_TYPES, actor->processes.items, actor->processes.count,
                                     .clocks = front->moving->clocks->by_process}));
    int result = trace_visit(actor->cursor, wanted, visit, front);
    while (result > 0 && (result = trace_next(actor->cursor, &actor->next)) > 0 &&
           belongs(&front->making, &actor->next, note_for(front, &actor->next)))
        visit_one(front, &actor->next);
    end_moment(front);
    if (result <= 0) {
        trace_cursor_close(actor->cursor);
        actor->cursor = NULL;
        actor->processes.count = 0;
    }
    return logged(MIN(result, 0));
}

static void take(void *context, uint32_t actor, const struct moment *moved, size_t count)
{
    struct front *front = context;

    (void)actor;
    for (; count && front->moving->steps; count--, moved++)
        steps_add(&front->threads[moved->lane].steps, front->moving->steps, moved->lane,
                  whole_ns(moved->time), moved->note);
}

/* Samples follow the longest-lived process of their node. */
static void find_leaders(struct moving *moving)
{
    const struct trace *trace = moving->trace;
    struct tare_map by_host = {0}; /* -> process + 1 */

    moving->leaders = NEW(uint32_t, trace->processes.count);
    EACH (process, &trace->processes) {
        uint64_t *leader = map_at(&by_host, tare_hash_text(process->header.host), 0);
        const struct trace_process *best = *leader ? &trace->processes.items[*leader - 1] : NULL;
        if (!is_sampler(process) && process->thread_count &&
            (!best || process->end - process->start > best->end - best->start))
            *leader = process - trace->processes.items + 1;
    }
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        const struct trace_process *process = &trace->processes.items[i];
        uint64_t on_host = *map_at(&by_host, tare_hash_text(process->header.host), 0);
        moving->leaders[i] = is_sampler(process) && on_host ? on_host - 1 : i;
    }
    tare_map_free(&by_host);
}

/* Threads follow the first of their actor's leader. */
static void add_process(struct front *front, uint32_t index)
{
    const struct trace *trace = front->moving->trace;
    const struct trace_process *process = &trace->processes.items[index],
                               *leader = &trace->processes.items[front->moving->leaders[index]];

    if (leader->share != shares.own)
        return;
    struct process_actor *actor =
        &front->actors[front->moving->leaders[index] - trace->share.first_process];
    *PUSH(&actor->processes) = index;
    if (process == leader) {
        actor->has_threads = process->thread_count > 1;
        actor->teams = (struct teams){trace, index, front->roles, &front->consumer, .gates = 0};
    }
    for (uint32_t i = 0; i < process->thread_count; i++)
        front->threads[process->first_thread + i] =
            (struct thread){.ledger.ns_per_tick = process->ns_per_tick,
                            .previous = -INFINITY,
                            .leader = leader->first_thread,
                            .samples = is_sampler(process)};
}

static void find_team_names(struct front *front, const struct trace *trace)
{
    front->roles = team_roles(trace);
    front->idle = TRACE_NO_NAME;
    for (uint32_t i = 0; i < trace->names.count; i++) {
        front->has_teams |= front->roles[i] != ROLE_WORK;
        if (trace->names.items[i].kind == KIND_OMP &&
            strcmp(trace->names.items[i].text, OPENMP_IDLE) == 0)
            front->idle = i;
    }
}

int moments_move(struct moving *moving, const struct notes *notes, struct outcome *outcome)
{
    const struct trace *trace = moving->trace;
    struct front front = {
        .moving = moving,
        .notes = notes,
        .threads = NEW(struct thread, trace->threads.count),
        .actors = NEW(struct process_actor, trace->share.processes),
        .consumer = {&front.making, .edge = add_team_edge, .arrival = add_team_arrival}};

    moving->lanes = NEW(struct lane, trace->threads.count);
    find_team_names(&front, trace);
    find_leaders(moving);
    for (uint32_t i = 0; i < trace->processes.count; i++)
        add_process(&front, i);
    int error = engine_run(&(struct front_end){&front, trace->share.processes, trace->threads.count,
                                               false, fill, take},
                           moving->lanes, outcome);
    for (struct process_actor *actor = front.actors; actor < front.actors + trace->share.processes;
         actor++) {
        trace_cursor_close(actor->cursor);
        teams_free(&actor->teams);
        span_order_free(&actor->spans);
        free(actor->processes.items);
    }
    free(front.actors);
    free(front.threads);
    free(front.roles);
    return error;
}

double moved_end_of(const struct moving *moving, uint32_t index)
{
    const struct trace_process *process = &moving->trace->processes.items[index],
                               *leader = &moving->trace->processes.items[moving->leaders[index]];
    double measured = (double)clocks_time(moving->clocks, index, process->start), moved = measured,
           end = (double)clocks_time(moving->clocks, index, process->end);

    for (uint32_t i = 0; i < process->thread_count; i++) {
        measured = greatest(measured, moving->lanes[process->first_thread + i].measured);
        moved = greatest(moved, moving->lanes[process->first_thread + i].moved);
    }
    if (is_sampler(process) && process->thread_count)
        return greatest(moved, end - moving->lanes[leader->first_thread].shift);
    return moved + (end - measured);
}

void moving_free(struct moving *moving)
{
    free(moving->leaders);
    free(moving->lanes);
}
