/* The engine runs one process until it must wait at a wait group. Whoever opens that makes the
 * process ready again, so the work for a timestamp does not depend on how many processes there are.
 *
 * A process that never waits would fill the memory with wait groups that nobody has passed yet. So
 * after many arrivals it is throttled until the others have caught up. */
#include "analysis/compensate/engine.h"

#include <assert.h>
#include <errno.h>
#include <sys/param.h>

#include "analysis/compensate/history.h"
#include "analysis/compensate/wait_groups.h"

enum {
    /* A partition divides these among its processes, within the limits for one process. */
    TIMESTAMPS_KEPT = 1 << 20,
    BATCH_MIN = 16,
    BATCH_MAX = 512,
    ARRIVALS_KEPT = 1 << 20,
    ARRIVALS_MIN = 64,
    ARRIVALS_MAX = 4096,

    WAIT_GROWTH_MAX = 2, /* for ACTION_FOLLOWS_LOOSELY, in times the wait's length */

    /* After so many rounds in which no partition could move anything, all throttling ends. If the
     * next is idle too, there is a cycle. */
    IDLE_ROUNDS_MAX = 2
};

enum process_state {
    PROCESS_READY,
    PROCESS_WAITING,
    PROCESS_THROTTLED,
    PROCESS_DONE
};

struct engine_process {
    enum process_state state;
    uint32_t arrivals; /* since it was last throttled */
    struct timestamp_batch batch;
    size_t next;              /* the timestamp that it is at, */
    size_t first_action;      /* where the actions of that begin, */
    size_t passed;            /* how many of them it has passed, */
    struct shift_limit limit; /* and what those allow */
    uint64_t wait_number;
    double throttled_at, throttled_before; /* measured times: the latest, and the one before */
    struct compensation_outcome outcome;
};

struct engine {
    const struct engine_input *input;
    struct moved_thread *threads;
    struct shift_history *histories; /* by thread */
    struct engine_process *processes;
    ARRAY(uint32_t) ready; /* the latest runs first, since it is still in the cache */
    struct wait_groups wait_groups;
    size_t batch_size, arrivals_allowed;
    int error;
};

static void make_ready(struct engine *engine, struct engine_process *process)
{
    process->state = PROCESS_READY;
    *APPEND(&engine->ready) = process - engine->processes;
}

HOT const struct wait_action *next_action(const struct engine_process *process)
{
    return &process->batch.actions.items[process->first_action + process->passed];
}

/* `moved` is the new time of the action's partner, or -INFINITY if it has none. */
HOT void pass_action(struct engine_process *process, double moved)
{
    const struct wait_action *action = next_action(process);

    if (action->kind != ACTION_CHECKS && moved > -INFINITY)
        limit_by_partner(&process->limit, action->partner, moved, action->slack);
    process->passed++;
}

static void wake(void *context, struct waiter waiter, double moved)
{
    struct engine *engine = context;
    struct engine_process *process = &engine->processes[waiter.process];

    if (process->state != PROCESS_WAITING || process->wait_number != waiter.wait_number)
        return; /* break_cycle has ended that wait */
    pass_action(process, moved);
    make_ready(engine, process);
}

/* Returns the new time of a partner in the same process, or -INFINITY to ignore it. A thread that
 * now comes to a lock much earlier would have got it before its partner. Its wait then keeps its
 * length, like one that has no partner. */
static double follow_thread(struct engine *engine, struct engine_process *process,
                            const struct timestamp *stamp)
{
    const struct wait_action *action = next_action(process);
    struct moved_thread *thread = &engine->threads[stamp->thread];
    double moved = history_moved(&engine->histories[action->thread],
                                 &engine->threads[action->thread], action->time_in_thread);
    double wait_growth = thread->shift + moved - action->partner - action->slack;

    if (action->kind == ACTION_FOLLOWS_THREAD || !(wait_growth > 0))
        return moved;
    if (wait_growth <= WAIT_GROWTH_MAX * (stamp->time - thread->measured)) {
        thread->given_up += wait_growth;
        return moved;
    }
    thread->overtaken = greatest(thread->overtaken, wait_growth);
    process->limit.max_shift = least(process->limit.max_shift, thread->shift);
    return -INFINITY;
}

/* Does the actions that come before the move. Returns false if the process must wait. */
HOT bool find_limit(struct engine *engine, struct engine_process *process,
                    const struct timestamp *stamp)
{
    while (process->passed < stamp->action_count) {
        const struct wait_action *action = next_action(process);
        double moved = -INFINITY;
        if (action->kind == ACTION_FOLLOWS) {
            moved = wait_groups_latest(&engine->wait_groups, action->wait_group);
        } else if (action->kind == ACTION_FOLLOWS_THREAD ||
                   action->kind == ACTION_FOLLOWS_LOOSELY) {
            moved = follow_thread(engine, process, stamp);
        } else if (comes_before_move(action)) {
            process->wait_number++;
            struct waiter waiter = {partitions.own, process - engine->processes,
                                    process->wait_number};
            if (!wait_groups_pass(&engine->wait_groups, action, waiter, &moved))
                return false;
        }
        pass_action(process, moved);
    }
    return true;
}

static void count_clamps(struct compensation_outcome *outcome, uint64_t clamps, double time,
                         uint32_t thread)
{
    if (clamps && (!outcome->clamps || time < outcome->first_clamp)) {
        outcome->first_clamp = time;
        outcome->first_clamp_thread = thread;
    }
    outcome->clamps += clamps;
}

/* Does the actions that come after the move. */
HOT void announce_move(struct engine *engine, struct engine_process *process,
                       const struct timestamp *stamp)
{
    for (uint32_t i = 0; i < stamp->action_count; i++) {
        const struct wait_action *action = &process->batch.actions.items[process->first_action++];
        if (action->kind == ACTION_REMOVES) {
            wait_groups_remove(&engine->wait_groups, action->wait_group);
        } else if (!comes_before_move(action)) {
            wait_groups_arrive(&engine->wait_groups, action, stamp->time);
            if (action->arrivals_needed)
                process->arrivals++;
        }
    }
}

HOT void move(struct engine *engine, struct engine_process *process, struct timestamp *stamp)
{
    struct moved_thread *thread = &engine->threads[stamp->thread];

    thread->shift = engine->threads[stamp->shift_from].shift;
    if (stamp->receives && stamp->own_slack == 0)
        thread->caught_up += greatest(0, thread->shift - process->limit.max_shift);
    double clamped_before = thread->clamped;
    bool is_clamped = move_event(thread, stamp->time, stamp->cost, stamp->own_slack, stamp->carry,
                                 process->limit);
    if (stamp->is_counted) {
        process->outcome.removed += stamp->cost - (thread->clamped - clamped_before);
        if (is_clamped)
            count_clamps(&process->outcome, 1, stamp->time, stamp->thread);
    }
    if (stamp->may_be_followed)
        history_add(&engine->histories[stamp->thread], thread);
    stamp->time = thread->moved;
    announce_move(engine, process, stamp);
    process->limit = NO_SHIFT_LIMIT;
    process->passed = 0;
    process->next++;
}

/* Gives the input what has been moved, and empties the batch. */
static void hand_back(const struct engine *engine, struct engine_process *process)
{
    engine->input->take(engine->input->context, process - engine->processes,
                        process->batch.timestamps.items, process->next);
    process->batch.timestamps.count = 0;
    process->batch.actions.count = 0;
    process->next = 0;
    process->first_action = 0;
}

static void finish(const struct engine *engine, struct engine_process *process)
{
    hand_back(engine, process);
    free(process->batch.timestamps.items);
    free(process->batch.actions.items);
    process->batch = (struct timestamp_batch){0};
    process->state = PROCESS_DONE;
}

/* Returns whether there are more timestamps. */
static bool refill(struct engine *engine, struct engine_process *process)
{
    assert(process->first_action == process->batch.actions.count); /* each had a timestamp */
    hand_back(engine, process);
    if (!engine->error)
        engine->error = engine->input->fill(engine->input->context, process - engine->processes,
                                            engine->batch_size, &process->batch);
    return !engine->error && process->batch.timestamps.count;
}

static void run(struct engine *engine, struct engine_process *process)
{
    while (process->next < process->batch.timestamps.count || refill(engine, process)) {
        struct timestamp *stamp = &process->batch.timestamps.items[process->next];
        if (process->arrivals >= engine->arrivals_allowed) {
            process->arrivals = 0;
            process->throttled_before = process->throttled_at;
            process->throttled_at = stamp->time;
            process->state = PROCESS_THROTTLED;
            return;
        }
        if (!find_limit(engine, process, stamp)) {
            process->state = PROCESS_WAITING;
            return;
        }
        move(engine, process, stamp);
    }
    finish(engine, process);
}

/* The measured time at which it has stopped. */
static double time_of(const struct engine_process *process)
{
    if (process->state == PROCESS_DONE)
        return INFINITY;
    assert(process->next < process->batch.timestamps.count);
    return process->batch.timestamps.items[process->next].time;
}

/* With thousands of processes, none is still in the cache at its turn. This fetches the batch of
 * the one that runs next, and the state of the one after that. */
static void prefetch_ready(const struct engine *engine)
{
    enum {
        TIMESTAMP_BYTES = 8 * CACHE_LINE,
        ACTION_BYTES = 4 * CACHE_LINE
    };

    if (engine->ready.count < 2)
        return;
    const uint32_t *last = &engine->ready.items[engine->ready.count - 1];
    const struct engine_process *next = &engine->processes[last[0]];

    prefetched(&engine->processes[last[-1]], sizeof *next);
    if (next->batch.timestamps.items && next->batch.actions.items) {
        prefetched(next->batch.timestamps.items + next->next, TIMESTAMP_BYTES);
        prefetched(next->batch.actions.items + next->first_action, ACTION_BYTES);
    }
}

static struct progress_of_partitions run_ready(struct engine *engine)
{
    struct progress_of_partitions progress = {.earliest = INFINITY,
                                              .is_busy = engine->ready.count > 0};

    while (engine->ready.count) {
        struct engine_process *process =
            &engine->processes[engine->ready.items[--engine->ready.count]];
        prefetch_ready(engine);
        run(engine, process);
    }
    for (uint32_t i = 0; i < engine->input->processes; i++)
        progress.earliest = least(progress.earliest, time_of(&engine->processes[i]));
    progress.error = engine->error;
    return progress;
}

/* A process goes on once all have reached the time at which it was throttled before. */
static void end_throttling(struct engine *engine, double earliest)
{
    for (uint32_t i = 0; i < engine->input->processes; i++) {
        struct engine_process *process = &engine->processes[i];
        if (process->state == PROCESS_THROTTLED && process->throttled_before <= earliest)
            make_ready(engine, process);
    }
}

static void break_cycle(struct engine *engine, double earliest)
{
    for (uint32_t i = 0; i < engine->input->processes; i++) {
        struct engine_process *process = &engine->processes[i];
        if (process->state == PROCESS_WAITING && time_of(process) == earliest) {
            pass_action(process, next_action(process)->partner);
            make_ready(engine, process);
        }
    }
}

static int run_all(struct engine *engine)
{
    for (int idle_rounds = 0;;) {
        struct progress_of_partitions progress = run_ready(engine);
        wait_groups_take_packets(&engine->wait_groups, partitions_exchange(&progress));
        if (progress.error || progress.earliest == INFINITY)
            return progress.error;
        /* Those packets have opened wait groups. Without a second exchange, their waiters in other
         * partitions would idle for a round. */
        wait_groups_take_packets(&engine->wait_groups, partitions_exchange(NULL));
        idle_rounds = progress.is_busy ? 0 : idle_rounds + 1;
        end_throttling(engine, idle_rounds < IDLE_ROUNDS_MAX ? progress.earliest : INFINITY);
        if (idle_rounds <= IDLE_ROUNDS_MAX)
            continue;
        if (engine->input->refuses_cycles)
            return -EDEADLK;
        break_cycle(engine, progress.earliest);
    }
}

/* The root gets that of all partitions. */
static struct compensation_outcome sum_outcomes(const struct engine *engine)
{
    ARRAY(struct compensation_outcome) parts = {0};
    struct compensation_outcome sum = {0};

    for (uint32_t i = 0; i < engine->input->processes; i++)
        *PUSH(&parts) = engine->processes[i].outcome;
    PARTITIONS_COLLECT(&parts);
    EACH (part, &parts) {
        sum.removed += part->removed;
        count_clamps(&sum, part->clamps, part->first_clamp, part->first_clamp_thread);
    }
    free(parts.items);
    return sum;
}

int engine_run(const struct engine_input *input, struct moved_thread *threads,
               struct compensation_outcome *outcome)
{
    struct engine engine = {
        .input = input,
        .threads = threads,
        .histories = NEW(struct shift_history, input->threads),
        .processes = NEW(struct engine_process, input->processes),
        .batch_size = MIN(MAX(TIMESTAMPS_KEPT / (input->processes + 1), BATCH_MIN), BATCH_MAX),
        .arrivals_allowed =
            MIN(MAX(ARRIVALS_KEPT / (input->processes + 1), ARRIVALS_MIN), ARRIVALS_MAX)};

    engine.wait_groups = wait_groups_open(wake, &engine);
    for (uint32_t i = 0; i < input->threads; i++)
        threads[i] = UNMOVED_THREAD;
    for (uint32_t i = input->processes; i-- > 0;) {
        engine.processes[i] =
            (struct engine_process){.limit = NO_SHIFT_LIMIT, .throttled_at = -INFINITY};
        make_ready(&engine, &engine.processes[i]);
    }
    int error = run_all(&engine);
    for (uint32_t i = 0; i < input->processes; i++)
        finish(&engine, &engine.processes[i]);
    *outcome = sum_outcomes(&engine);
    for (uint32_t i = 0; i < input->threads; i++)
        free(engine.histories[i].kept);
    free(engine.histories);
    free(engine.processes);
    free(engine.ready.items);
    wait_groups_free(&engine.wait_groups);
    return error;
}
