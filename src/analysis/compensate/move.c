#include "analysis/compensate/move.h"

#include <assert.h>
#include <sys/param.h>

#include "analysis/compensate/builder.h"
#include "analysis/compensate/interrupts.h"
#include "analysis/compensate/span_order.h"
#include "analysis/edges/messages.h"
#include "analysis/edges/teams.h"
#include "analysis/edges/threads.h"
#include "format/reader/inline.h"

/* A thread has begun with its first stall if that was most of the time since its event before. */
#define START_GAP_MAX 1.5 /* in times the stall */

enum {
    TIMESTAMP_EVENTS_MAX = 1 << 16
};

struct input_thread {
    struct thread_findings *findings;
    struct interrupts interrupts;
    double previous; /* the measured time of its latest timestamp, or -INFINITY */
    double owed;     /* the cost of its latest events, which comes off its next gap */
    double polled_from, polled_until; /* of its latest EFFECT_POLLS */
    uint64_t numbered;                /* how many records of NUMBERED_TYPES it has had */
    struct steps steps;
    uint32_t main_thread; /* the first of its process's leader */
    bool is_sampler;
};

/* A leader with its samplers, which the engine sees as one process. */
struct input_process {
    ARRAY(uint32_t) members; /* the trace's processes; none once they have been read */
    struct trace_cursor *cursor;
    struct trace_event next; /* read, but in no timestamp yet */
    bool has_threads;        /* more than one */
    int64_t end;
    uint32_t creator, latest; /* the threads that have last created another, and last run */
    struct teams teams;
    struct threads threads;
    struct span_order spans;
};

struct recording_input {
    struct moved_trace *moved;
    const struct mpi_effects *effects;
    struct input_thread *threads;
    struct thread_findings *findings; /* by thread too */
    struct input_process *processes;  /* from the partition's first */
    enum team_role *roles;            /* by name */
    bool has_teams, has_thread_waits; /* of OpenMP, and of POSIX threads */
    uint32_t idle_name;
    struct edge_consumer consumer;
    struct input_process *current; /* whose batch is being filled */
    struct timestamp_builder builder;
};

/* How much closer to its send a receive may come. Its message takes as long as those that were
 * waited for, but with --lower no longer than the receiving call. See builder_wait for NAN. */
static double transfer_slack(const struct recording_input *input, const struct mpi_effect *effect,
                             double now)
{
    if (effect->kind != EFFECT_RECEIVES || input->moved->lower)
        return NAN;
    return greatest(0, now - effect->partner - input->effects->transfers[effect->size_class]);
}

static void add_effect(struct recording_input *input, struct input_thread *thread,
                       const struct mpi_effect *effect)
{
    struct timestamp_builder *builder = &input->builder;

    if (effect->kind == EFFECT_ARRIVES) {
        *APPEND(&builder->batch->actions) = (struct wait_action){
            .kind = effect->opens_next ? ACTION_ARRIVES_AND_PASSES_ON : ACTION_ARRIVES,
            .partition = effect->partition,
            .wait_group = effect->wait_group,
            .arrivals_needed = effect->arrivals_needed,
            .waiters = effect->waiters};
        builder->has_arrived = true;
    } else if (effect->kind == EFFECT_POLLS) {
        thread->polled_from = effect->from;
        thread->polled_until = effect->until;
    } else if (effect->kind == EFFECT_BLOCKED) {
        if (effect->until - effect->from > builder->blocked.until - builder->blocked.from)
            builder->blocked = (struct time_range){effect->from, effect->until};
    } else {
        builder->stamp->receives |= effect->kind == EFFECT_RECEIVES;
        builder_wait(builder, (struct wait_action){
                                  .kind = ACTION_WAITS,
                                  .partition = effect->partition,
                                  .wait_group = effect->wait_group,
                                  .partner = effect->partner,
                                  .slack = transfer_slack(input, effect, builder->stamp->time)});
    }
}

/* For a record that stands for a run of polls. The part of the run that was waiting becomes slack,
 * and the call that ends the wait gets the partner. Only the other part has a cost to take off. */
static void add_polls(struct timestamp_builder *builder, struct input_thread *thread,
                      const struct trace_event *event)
{
    double now = builder->stamp->time, length = now - thread->previous;

    if (!(length > 0 && length < INFINITY))
        return;
    builder->polled = greatest(0, least(now, thread->polled_until) -
                                      greatest(thread->previous, thread->polled_from));
    thread->findings->competing += length;
    builder->stamp->cost +=
        least(thread_costs_spent(&thread->findings->thread_costs, event), length) *
        (1 - builder->polled / length);
}

HOT void add_stall(struct timestamp_builder *builder, struct input_thread *thread,
                   const struct trace_event *event)
{
    struct thread_findings *findings = thread->findings;
    double stall = thread_costs_spent(&findings->thread_costs, event);

    builder->has_stalled = true;
    if (!findings->exact_cost && builder->stamp->time - thread->previous < START_GAP_MAX * stall)
        findings->start_cost = stall;
    builder->stamp->cost += stall;
    findings->exact_cost += stall;
}

/* Polls and stalls come before their record's time. All other costs come after it. */
HOT void add_cost(struct timestamp_builder *builder, struct input_thread *thread,
                  const struct trace_event *event)
{
    struct thread_findings *findings = thread->findings;

    if (event->type == TRACE_CALLS) {
        add_polls(builder, thread, event);
    } else if (event->type == TRACE_STALL) {
        add_stall(builder, thread, event);
    } else if (event->type == TRACE_READING) {
        double cost = thread_costs_reading(&findings->thread_costs, event);
        thread->owed += cost;
        findings->exact_cost += cost;
    }
    thread->owed += thread_costs_charge(&findings->thread_costs, event) * findings->stretch;
    findings->begins += event->type == TRACE_BEGIN;
}

HOT void add_event(struct recording_input *input, struct input_process *process,
                   struct input_thread *thread, const struct trace_event *event)
{
    const uint64_t wakes =
        TRACE_TYPE(THREADS_WAKE) | TRACE_TYPE(THREADS_CREATE) | TRACE_TYPE(TRACE_SPAN_END);
    struct timestamp_builder *builder = &input->builder;

    builder->stamp->event_count++;
    add_cost(builder, thread, event);
    if (!process->has_threads || thread->is_sampler)
        return; /* the rest is about waits between the threads of a process */
    if (is_type(event->type, REGION_TYPES)) {
        builder->has_idled =
            event->type == TRACE_END && (builder->has_idled || event->name == input->idle_name);
        builder->is_cut_off = event->flags & END_UNFINISHED && event->time >= process->end;
    }
    builder->stamp->may_be_followed |= is_type(event->type, wakes);
    if (event->type == THREADS_CREATE)
        process->creator = event->thread;
    thread->findings->has_exited |= event->type == TRACE_THREAD_END;
    thread->findings->has_tasks |= event->type == OPENMP_CREATION;
    if (input->has_teams)
        teams_add(&process->teams, event);
    if (input->has_thread_waits || !is_type(event->type, REGION_TYPES))
        threads_add(&process->threads, event);
    if (is_type(event->type, SPAN_TYPES | TRACE_TYPE(OPENMP_CREATION))) {
        double partner = span_order_add(&process->spans, input->moved->trace, event,
                                        thread->previous, builder->batch);
        builder->partner = greatest(builder->partner, partner);
    }
}

HOT void begin_timestamp(struct recording_input *input, const struct trace_event *event)
{
    struct timestamp_builder *builder = &input->builder;
    struct input_thread *thread = &input->threads[event->thread];
    double time = (double)event->time;
    double owed = time > thread->previous ? thread->owed : 0;

    thread->owed -= owed;
    builder->stamp = APPEND(&builder->batch->timestamps);
    *builder->stamp = (struct timestamp){
        .time = time, .cost = owed, .thread = event->thread, .is_counted = !thread->is_sampler};
    builder->first_action = builder->batch->actions.count;
    builder->partner = -INFINITY;
    builder->polled = 0;
    builder->blocked = (struct time_range){0};
    builder->has_stalled = false;
    builder->has_arrived = false;
    builder->has_started = false;
    builder->has_idled = false;
    builder->is_cut_off = false;
}

/* Adds the cost of the samples of hot code between `since` and the timestamp. Those that fall into
 * a wait or a stall have delayed nothing. */
static void add_interrupts(struct recording_input *input, struct input_thread *thread, double since)
{
    struct timestamp_builder *builder = &input->builder;
    struct timestamp *stamp = builder->stamp;
    uint32_t process = input->moved->trace->threads.items[stamp->thread].process;
    double samples = 0;

    while (thread->interrupts.next < stamp->time) {
        if (thread->interrupts.next >= since)
            samples++;
        interrupts_advance(&thread->interrupts, input->moved->clocks, process);
    }
    if (!samples || builder->has_stalled || builder->polled > 0 || since == -INFINITY)
        return;
    double cost = interrupts_cost(&thread->interrupts, stamp->time - since, samples);
    stamp->cost += cost;
    thread->findings->exact_cost += cost;
}

/* A thread takes the shift of another while it has none of its own: when it only samples counters
 * or idles, when it is new, and when the end of its process finds it inside a region. */
HOT uint32_t shift_source(const struct timestamp_builder *builder,
                          const struct input_process *process, const struct input_thread *thread)
{
    if (thread->is_sampler || (builder->has_idled && !builder->has_started))
        return thread->main_thread;
    if (thread->previous == -INFINITY)
        return process->creator;
    return builder->is_cut_off ? process->latest : builder->stamp->thread;
}

HOT void end_timestamp(struct recording_input *input)
{
    struct timestamp_builder *builder = &input->builder;
    struct timestamp *stamp = builder->stamp;

    if (!stamp)
        return;
    struct input_process *process = input->current;
    struct input_thread *thread = &input->threads[stamp->thread];

    if (process->teams.arriving)
        teams_settle(&process->teams);
    double since = greatest(builder->partner, thread->previous);
    if (RARELY(builder->blocked.until > builder->blocked.from)) {
        stamp->cost += greatest(0, builder->blocked.until - greatest(builder->blocked.from, since));
        builder->has_stalled = true;
    }
    if (RARELY(thread->interrupts.next < stamp->time))
        add_interrupts(input, thread, since);
    else if (!builder->has_stalled)
        interrupts_add_plain_gap(&thread->interrupts, stamp->time - since);
    if (builder->partner > -INFINITY)
        builder_settle(builder, thread->previous);
    stamp->own_slack += builder->polled;
    stamp->carry = CARRIED_EVENTS * greatest(thread->findings->thread_costs.region, thread->owed);
    stamp->shift_from = shift_source(builder, process, thread);
    if (stamp->shift_from == stamp->thread)
        process->latest = stamp->thread;
    stamp->action_count = builder->batch->actions.count - builder->first_action;
    thread->previous = stamp->time;
}

/* Whether the event joins the timestamp that is being built. A thread's events of one time move
 * together, since a later one may say what they all waited for. But a wait that follows an arrival
 * starts a new timestamp: its partner may need that arrival first. */
HOT bool belongs(const struct timestamp_builder *builder, const struct trace_event *event,
                 const struct mpi_effect *effect)
{
    const struct timestamp *stamp = builder->stamp;

    if (!stamp || stamp->time != (double)event->time || stamp->thread != event->thread ||
        stamp->event_count >= TIMESTAMP_EVENTS_MAX)
        return false;
    return !(effect && builder->has_arrived &&
             (effect->kind == EFFECT_WAITS || effect->kind == EFFECT_RECEIVES));
}

/* NULL for an event that is no record of MPI. */
HOT const struct mpi_effect *effect_of(const struct recording_input *input,
                                       const struct trace_event *event)
{
    if (!is_type(event->type, NUMBERED_TYPES))
        return NULL;
    return store_read(input->effects->store, event->thread,
                      input->threads[event->thread].numbered + 1);
}

HOT void visit(void *context, const struct trace_event *event)
{
    struct recording_input *input = context;
    struct input_thread *thread = &input->threads[event->thread];
    const struct mpi_effect *effect = effect_of(input, event);

    if (!belongs(&input->builder, event, effect)) {
        end_timestamp(input);
        begin_timestamp(input, event);
    }
    if (effect) {
        thread->numbered++;
        if (effect->kind != EFFECT_NONE)
            add_effect(input, thread, effect);
    }
    add_event(input, input->current, thread, event);
}

/* Outside the main loop, so that the large `visit` is inlined only once more. */
static __attribute__((noinline)) void visit_one(struct recording_input *input,
                                                const struct trace_event *event)
{
    visit(input, event);
}

/* A batch ends with a whole timestamp, so this reads on until an event does not belong to it, and
 * keeps that for the next batch. Returns as trace_next does. */
static int complete_timestamp(struct recording_input *input)
{
    struct input_process *process = input->current;

    for (;;) {
        int result = trace_next(process->cursor, &process->next);
        if (result <= 0 ||
            !belongs(&input->builder, &process->next, effect_of(input, &process->next)))
            return result;
        visit_one(input, &process->next);
    }
}

static struct trace_cursor *open_cursor(const struct moved_trace *moved,
                                        const struct input_process *process)
{
    struct trace_selection selection = {ALL_TYPES, process->members.items, process->members.count,
                                        .clocks = moved->clocks->by_process};

    return must(trace_read(moved->trace, selection));
}

static int fill(void *context, uint32_t number, size_t wanted, struct timestamp_batch *batch)
{
    struct recording_input *input = context;
    struct input_process *process = &input->processes[number];

    if (!process->members.count)
        return 0;
    input->current = process;
    input->builder = (struct timestamp_builder){.batch = batch, .findings = input->findings};
    if (process->cursor)
        visit_one(input, &process->next);
    else
        process->cursor = open_cursor(input->moved, process);
    int result = trace_visit(process->cursor, wanted, visit, input);
    if (result > 0)
        result = complete_timestamp(input);
    end_timestamp(input);
    if (result <= 0) {
        trace_cursor_close(process->cursor);
        process->cursor = NULL;
        process->members.count = 0;
    }
    return logged(MIN(result, 0));
}

static void take(void *context, uint32_t process, const struct timestamp *moved, size_t count)
{
    struct recording_input *input = context;
    struct store *store = input->moved->steps;

    (void)process;
    if (!store)
        return;
    for (; count; count--, moved++)
        steps_add(&input->threads[moved->thread].steps, store, moved->thread, whole_ns(moved->time),
                  moved->event_count);
}

/* A sampler's leader is the longest-lived process of its node. */
static void find_leaders(struct moved_trace *moved)
{
    const struct trace *trace = moved->trace;
    struct tare_map by_host = {0}; /* -> process + 1 */

    moved->leaders = NEW(uint32_t, trace->processes.count);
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
        moved->leaders[i] = is_sampler(process) && on_host ? on_host - 1 : i;
    }
    tare_map_free(&by_host);
}

static void add_process(struct recording_input *input, uint32_t index)
{
    const struct moved_trace *moved = input->moved;
    const struct trace *trace = moved->trace;
    const struct trace_process *traced = &trace->processes.items[index];
    const struct trace_process *leader = &trace->processes.items[moved->leaders[index]];

    if (leader->partition != partitions.own)
        return;
    uint32_t number = moved->leaders[index] - trace->partition.first_process;
    assert(number < trace->partition.processes);
    struct input_process *process = &input->processes[number];
    *PUSH(&process->members) = index;
    if (traced == leader) {
        process->has_threads = traced->thread_count > 1;
        process->end = clocks_time(moved->clocks, index, traced->end);
        process->creator = traced->first_thread;
        process->latest = traced->first_thread;
        process->teams = (struct teams){
            .trace = trace, .process = index, .roles = input->roles, .consumer = &input->consumer};
        process->threads =
            (struct threads){.trace = trace, .process = index, .consumer = &input->consumer};
    }
    findings_open(trace, traced, input->findings);
    if (traced->thread_count)
        input->findings[traced->first_thread].misses_waits = input->effects->misses_waits[index];
    for (uint32_t i = traced->first_thread; i < traced->first_thread + traced->thread_count; i++) {
        input->threads[i] = (struct input_thread){.findings = &input->findings[i],
                                                  .interrupts.cursor = {moved->samples, i, 0},
                                                  .previous = -INFINITY,
                                                  .main_thread = leader->first_thread,
                                                  .is_sampler = is_sampler(traced)};
        interrupts_advance(&input->threads[i].interrupts, moved->clocks, index);
    }
}

static void find_names(struct recording_input *input, const struct trace *trace)
{
    input->roles = team_roles(trace);
    input->idle_name = TRACE_NO_NAME;
    for (uint32_t i = 0; i < trace->names.count; i++) {
        input->has_teams |= input->roles[i] != ROLE_WORK;
        input->has_thread_waits |= trace->names.items[i].kind == KIND_PTHREAD;
        if (trace->names.items[i].kind == KIND_OMP &&
            strcmp(trace->names.items[i].text, OPENMP_IDLE) == 0)
            input->idle_name = i;
    }
}

static void free_input(struct recording_input *input)
{
    for (uint32_t i = 0; i < input->moved->trace->partition.processes; i++) {
        struct input_process *process = &input->processes[i];
        trace_cursor_close(process->cursor);
        teams_free(&process->teams);
        threads_free(&process->threads);
        span_order_free(&process->spans);
        free(process->members.items);
    }
    free(input->processes);
    free(input->threads);
    free(input->findings);
    free(input->roles);
}

int move_recording(struct moved_trace *moved, const struct mpi_effects *effects,
                   struct compensation_outcome *outcome)
{
    const struct trace *trace = moved->trace;
    struct recording_input input = {.moved = moved,
                                    .effects = effects,
                                    .threads = NEW(struct input_thread, trace->threads.count),
                                    .findings = NEW(struct thread_findings, trace->threads.count),
                                    .processes =
                                        NEW(struct input_process, trace->partition.processes),
                                    .consumer = builder_consumer(&input.builder)};

    moved->threads = NEW(struct moved_thread, trace->threads.count);
    find_names(&input, trace);
    find_leaders(moved);
    for (uint32_t i = 0; i < trace->processes.count; i++)
        add_process(&input, i);
    struct engine_input engine_input = {.context = &input,
                                        .processes = trace->partition.processes,
                                        .threads = trace->threads.count,
                                        .fill = fill,
                                        .take = take};
    int error = engine_run(&engine_input, moved->threads, outcome);
    EACH_IN_PARTITION (index, trace) {
        const struct trace_process *process = &trace->processes.items[index];
        struct process_findings *findings = PUSH(&moved->findings);
        if (!is_sampler(process))
            *findings = findings_of(trace, process, input.findings, moved->threads);
    }
    free_input(&input);
    return error;
}

double moved_end_of(const struct moved_trace *moved, uint32_t index)
{
    const struct trace_process *process = &moved->trace->processes.items[index];
    const struct trace_process *leader = &moved->trace->processes.items[moved->leaders[index]];
    double end = (double)clocks_time(moved->clocks, index, process->end);

    assert(leader->partition == partitions.own);

    if (!is_sampler(process))
        return end - moved->findings.items[index - moved->trace->partition.first_process].gain;
    if (process->thread_count)
        end -= moved->threads[leader->first_thread].shift;
    for (uint32_t i = 0; i < process->thread_count; i++)
        end = greatest(end, moved->threads[process->first_thread + i].moved);
    return greatest(end, (double)clocks_time(moved->clocks, index, process->start));
}

void moved_trace_free(struct moved_trace *moved)
{
    free(moved->leaders);
    free(moved->threads);
    free(moved->findings.items);
}
