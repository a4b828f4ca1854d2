#include "analysis/compensate/moments.h"

#include <sys/param.h>

#include "analysis/compensate/interrupts.h"
#include "analysis/compensate/making.h"
#include "analysis/compensate/span_order.h"
#include "analysis/edges/messages.h"
#include "analysis/edges/teams.h"
#include "analysis/edges/threads.h"
#include "format/reader/inline.h"

enum {
    MOMENT_EVENTS_MAX = 1 << 16
};

struct thread {
    struct thread_findings *found;
    struct interrupts interrupts;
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
    int64_t end;
    uint32_t creator, latest; /* the threads that have last created another, and last run */
    struct teams teams;
    struct threads threads;
    struct span_order spans;
};

struct front {
    struct moving *moving;
    const struct notes *notes;
    struct thread *threads;
    struct thread_findings *found; /* by thread too */
    struct process_actor *actors;  /* by process, from the partition's first */
    enum team_role *roles;
    bool has_teams, has_waits; /* those of POSIX threads */
    uint32_t idle;             /* its name */
    struct edge_consumer consumer;
    struct process_actor *actor; /* whose batch is being filled */
    struct making making;
};

/* But for the lower bound, a message was under way for as long as those that were awaited. */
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
        *APPEND(&making->batch->ties) =
            tie_of_arrival(&(struct arrival){.wait_group = {note->wait_group, note->partition},
                                             note->crowd,
                                             note->waiters,
                                             note->opens_next});
        making->has_arrived = true;
    } else if (note->kind == NOTE_POLLS) {
        thread->polled_from = note->from;
        thread->polled_until = note->until;
    } else if (note->kind == NOTE_BLOCKED) {
        if (note->until - note->from > making->blocked.until - making->blocked.from)
            making->blocked = (struct time_range){note->from, note->until};
    } else if (note->kind != NOTE_NONE) {
        making->moment->receives |= note->kind == NOTE_RECEIVES;
        making_wait(making,
                    (struct tie){TIE_WAITS, .partition = note->partition,
                                 .wait_group = note->wait_group, .partner = note->partner,
                                 .slack = transfer_slack(front, note, making->moment->time)});
    }
}

/* The wait of polls moves to the call that ends it, which its partner holds. */
static void add_polls(struct making *making, struct thread *thread, const struct trace_event *event)
{
    double now = making->moment->time, length = now - thread->previous;

    if (!(length > 0 && length < INFINITY))
        return;
    making->polled = greatest(0, least(now, thread->polled_until) -
                                     greatest(thread->previous, thread->polled_from));
    thread->found->competing += length;
    making->moment->cost +=
        least(ledger_spent(&thread->found->ledger, event), length) * (1 - making->polled / length);
}

HOT void add_cost(struct making *making, struct thread *thread, const struct trace_event *event)
{
    struct thread_findings *found = thread->found;

    if (event->type == TRACE_CALLS) {
        add_polls(making, thread, event);
    } else if (event->type == TRACE_STALL) {
        making->has_stalled = true;
        if (!found->exact_cost &&
            making->moment->time - thread->previous < 1.5 * (double)event->duration)
            found->start_cost = (double)event->duration;
        making->moment->cost += ledger_spent(&found->ledger, event);
        found->exact_cost += ledger_spent(&found->ledger, event);
    } else if (event->type == TRACE_READING) {
        thread->owed += ledger_reading(&found->ledger, event);
        found->exact_cost += ledger_reading(&found->ledger, event);
    }
    thread->owed += ledger_charge(&found->ledger, event) * found->stretch;
    found->begins += event->type == TRACE_BEGIN;
}

HOT void add_event(struct front *front, struct process_actor *actor, struct thread *thread,
                   const struct trace_event *event)
{
    const uint64_t wakes =
        TRACE_TYPE(THREADS_WAKE) | TRACE_TYPE(THREADS_CREATE) | TRACE_TYPE(TRACE_SPAN_END);
    struct making *making = &front->making;

    making->moment->note++;
    add_cost(making, thread, event);
    if (!actor->has_threads || thread->samples)
        return;
    if (is_type(event->type, REGION_TYPES)) {
        making->has_idled =
            event->type == TRACE_END && (making->has_idled || event->name == front->idle);
        making->is_cut_off = event->flags & END_UNFINISHED && event->time >= actor->end;
    }
    making->moment->may_be_followed |= is_type(event->type, wakes);
    if (event->type == THREADS_CREATE)
        actor->creator = event->thread;
    thread->found->has_exited |= event->type == TRACE_THREAD_END;
    thread->found->has_tasks |= event->type == OPENMP_CREATION;
    if (front->has_teams)
        teams_add(&actor->teams, event);
    if (front->has_waits || !is_type(event->type, REGION_TYPES))
        threads_add(&actor->threads, event);
    if (is_type(event->type, SPAN_TYPES | TRACE_TYPE(OPENMP_CREATION)))
        making->partner =
            greatest(making->partner, span_order_add(&actor->spans, front->moving->trace, event,
                                                     thread->previous, making->batch));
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
    making->blocked = (struct time_range){0};
    making->has_stalled = false;
    making->has_arrived = making->has_started = making->has_idled = making->is_cut_off = false;
}

/* Samples that fall into a wait or a stall have delayed nothing more. */
static void add_interrupts(struct front *front, struct thread *thread, double since)
{
    struct making *making = &front->making;
    struct moment *moment = making->moment;
    uint32_t process = front->moving->trace->threads.items[moment->lane].process;
    double samples = 0;

    while (thread->interrupts.next < moment->time) {
        samples += thread->interrupts.next >= since;
        interrupts_advance(&thread->interrupts, front->moving->clocks, process);
    }
    if (!samples || making->has_stalled || making->polled > 0 || since == -INFINITY)
        return;
    double cost = interrupts_cost(&thread->interrupts, moment->time - since, samples);
    moment->cost += cost;
    thread->found->exact_cost += cost;
}

/* A thread takes the shift of another while it has none of its own: when it is new, when it only
 * idles, and when the end of its process finds it inside a region. */
HOT uint32_t leader_of(const struct making *making, const struct process_actor *actor,
                       const struct thread *thread)
{
    if (thread->samples || (making->has_idled && !making->has_started))
        return thread->leader;
    if (thread->previous == -INFINITY)
        return actor->creator;
    return making->is_cut_off ? actor->latest : making->moment->lane;
}

HOT void end_moment(struct front *front)
{
    struct making *making = &front->making;
    struct moment *moment = making->moment;

    if (!moment)
        return;
    struct process_actor *actor = front->actor;
    struct thread *thread = &front->threads[moment->lane];

    if (actor->teams.arriving)
        teams_settle(&actor->teams);
    double since = greatest(making->partner, thread->previous);
    if (RARELY(making->blocked.until > making->blocked.from)) {
        moment->cost += greatest(0, making->blocked.until - greatest(making->blocked.from, since));
        making->has_stalled = true;
    }
    if (RARELY(thread->interrupts.next < moment->time))
        add_interrupts(front, thread, since);
    else if (!making->has_stalled)
        interrupts_note_gap(&thread->interrupts, moment->time - since);
    if (making->partner > -INFINITY)
        making_settle(making, thread->previous);
    moment->own_slack += making->polled;
    moment->carry = CARRIED_EVENTS * greatest(thread->found->ledger.region, thread->owed);
    moment->leader = leader_of(making, actor, thread);
    if (moment->leader == moment->lane)
        actor->latest = moment->lane;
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
    front->making = (struct making){.batch = batch, .threads = front->found};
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

    if (leader->partition != partitions.own)
        return;
    struct process_actor *actor =
        &front->actors[front->moving->leaders[index] - trace->partition.first_process];
    *PUSH(&actor->processes) = index;
    if (process == leader) {
        actor->has_threads = process->thread_count > 1;
        actor->end = clocks_time(front->moving->clocks, index, process->end);
        actor->creator = actor->latest = process->first_thread;
        actor->teams =
            (struct teams){trace, index, front->roles, &front->consumer, .wait_groups = 0};
        actor->threads = (struct threads){trace, index, &front->consumer, .rounds = 0};
    }
    findings_open(trace, process, front->found);
    if (process->thread_count)
        front->found[process->first_thread].misses_waits = front->notes->misses_waits[index];
    for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count;
         i++) {
        front->threads[i] = (struct thread){.found = &front->found[i],
                                            .interrupts.cursor = {front->moving->samples, i, 0},
                                            .previous = -INFINITY,
                                            .leader = leader->first_thread,
                                            .samples = is_sampler(process)};
        interrupts_advance(&front->threads[i].interrupts, front->moving->clocks, index);
    }
}

static void find_names(struct front *front, const struct trace *trace)
{
    front->roles = team_roles(trace);
    front->idle = TRACE_NO_NAME;
    for (uint32_t i = 0; i < trace->names.count; i++) {
        front->has_teams |= front->roles[i] != ROLE_WORK;
        front->has_waits |= trace->names.items[i].kind == KIND_PTHREAD;
        if (trace->names.items[i].kind == KIND_OMP &&
            strcmp(trace->names.items[i].text, OPENMP_IDLE) == 0)
            front->idle = i;
    }
}

int moments_move(struct moving *moving, const struct notes *notes, struct outcome *outcome)
{
    const struct trace *trace = moving->trace;
    struct front front = {.moving = moving,
                          .notes = notes,
                          .threads = NEW(struct thread, trace->threads.count),
                          .found = NEW(struct thread_findings, trace->threads.count),
                          .actors = NEW(struct process_actor, trace->partition.processes),
                          .consumer = making_consumer(&front.making)};

    moving->lanes = NEW(struct lane, trace->threads.count);
    find_names(&front, trace);
    find_leaders(moving);
    for (uint32_t i = 0; i < trace->processes.count; i++)
        add_process(&front, i);
    int error = engine_run(&(struct front_end){&front, trace->partition.processes,
                                               trace->threads.count, false, fill, take},
                           moving->lanes, outcome);
    EACH_IN_PARTITION (index, trace) {
        const struct trace_process *process = &trace->processes.items[index];
        *PUSH(&moving->findings) = is_sampler(process)
                                       ? (struct findings){0}
                                       : findings_of(trace, process, front.found, moving->lanes);
    }
    for (struct process_actor *actor = front.actors;
         actor < front.actors + trace->partition.processes; actor++) {
        trace_cursor_close(actor->cursor);
        teams_free(&actor->teams);
        threads_free(&actor->threads);
        span_order_free(&actor->spans);
        free(actor->processes.items);
    }
    free(front.actors);
    free(front.threads);
    free(front.found);
    free(front.roles);
    return error;
}

double moved_end_of(const struct moving *moving, uint32_t index)
{
    const struct trace_process *process = &moving->trace->processes.items[index],
                               *leader = &moving->trace->processes.items[moving->leaders[index]];
    double end = (double)clocks_time(moving->clocks, index, process->end);

    if (!is_sampler(process))
        return end - moving->findings.items[index - moving->trace->partition.first_process].gain;
    if (process->thread_count)
        end -= moving->lanes[leader->first_thread].shift;
    for (uint32_t i = 0; i < process->thread_count; i++)
        end = greatest(end, moving->lanes[process->first_thread + i].moved);
    return greatest(end, (double)clocks_time(moving->clocks, index, process->start));
}

void moving_free(struct moving *moving)
{
    free(moving->leaders);
    free(moving->lanes);
    free(moving->findings.items);
}
