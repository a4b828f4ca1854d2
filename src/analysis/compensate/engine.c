/* An actor runs until it must wait at a wait group, and whoever opens that makes it ready again. So
 * the time for a moment does not depend on how many actors there are. One that needs nobody would
 * leave wait groups without end, so after many arrivals it rests until the others have caught up.
 */
#include "analysis/compensate/engine.h"

#include <errno.h>
#include <sys/param.h>

#include "analysis/compensate/history.h"
#include "analysis/compensate/wait_groups.h"

enum {
    MOMENTS_KEPT = 1 << 20, /* in all the batches of a partition */
    BATCH_MIN = 16,
    BATCH_MAX = 512,
    ARRIVALS_KEPT = 1 << 20,
    ARRIVALS_MIN = 64,
    ARRIVALS_MAX = 4096,
    WAIT_GROWTH_MAX = 2 /* times its length */
};

struct actor {
    enum {
        READY,
        WAITING,
        RESTING,
        DONE
    } state;
    uint32_t arrivals; /* since its last rest */
    struct batch batch;
    size_t next, first_tie, passed; /* the moment, its ties, and those of them that it has passed */
    struct hold hold;
    uint64_t turn;
    double rested, rested_before; /* times */
    struct outcome outcome;
};

struct engine {
    const struct front_end *front;
    struct lane *lanes;
    struct history *histories; /* by lane */
    struct actor *actors;
    ARRAY(uint32_t) ready; /* the latest runs first, since it is still in the cache */
    struct wait_groups wait_groups;
    size_t batch_size, arrivals_allowed;
    int error;
};

static void make_ready(struct engine *engine, struct actor *actor)
{
    actor->state = READY;
    *APPEND(&engine->ready) = actor - engine->actors;
}

HOT const struct tie *next_tie(const struct actor *actor)
{
    return &actor->batch.ties.items[actor->first_tie + actor->passed];
}

HOT void pass_tie(struct actor *actor, double moved)
{
    const struct tie *tie = next_tie(actor);

    if (tie->kind != TIE_CHECKS && moved > -INFINITY)
        hold_behind(&actor->hold, tie->partner, moved, tie->slack);
    actor->passed++;
}

static void wake(void *context, struct waiter waiter, double moved)
{
    struct engine *engine = context;
    struct actor *actor = &engine->actors[waiter.actor];

    if (actor->state != WAITING || actor->turn != waiter.turn)
        return;
    pass_tie(actor, moved);
    make_ready(engine, actor);
}

/* A thread that comes to a lock much earlier would have got it before its partner. Its wait then
 * keeps its length, as one with no partner. */
static double follow_lane(struct engine *engine, struct actor *actor, const struct moment *moment)
{
    const struct tie *tie = next_tie(actor);
    struct lane *lane = &engine->lanes[moment->lane];
    double moved =
        history_moved(&engine->histories[tie->lane], &engine->lanes[tie->lane], tie->time_in_lane);
    double lead = lane->shift + moved - tie->partner - tie->slack;

    if (tie->kind == TIE_FOLLOWS_LANE || !(lead > 0))
        return moved;
    if (lead <= WAIT_GROWTH_MAX * (moment->time - lane->measured)) {
        lane->given_up += lead;
        return moved;
    }
    lane->lead = greatest(lane->lead, lead);
    actor->hold.shift = least(actor->hold.shift, lane->shift);
    return -INFINITY;
}

HOT bool pass_wait_groups(struct engine *engine, struct actor *actor, const struct moment *moment)
{
    while (actor->passed < moment->ties) {
        const struct tie *tie = next_tie(actor);
        double moved = -INFINITY;
        if (tie->kind == TIE_FOLLOWS)
            moved = wait_groups_latest(&engine->wait_groups, tie->wait_group);
        else if (tie->kind == TIE_FOLLOWS_LANE || tie->kind == TIE_FOLLOWS_LOOSELY)
            moved = follow_lane(engine, actor, moment);
        else if (tie->kind < TIE_ARRIVES &&
                 !wait_groups_pass(
                     &engine->wait_groups, tie,
                     (struct waiter){partitions.own, actor - engine->actors, ++actor->turn},
                     &moved))
            return false;
        pass_tie(actor, moved);
    }
    return true;
}

static void count_clamp(struct outcome *outcome, uint64_t clamps, double time, uint32_t lane)
{
    if (clamps && (!outcome->clamps || time < outcome->first_clamp)) {
        outcome->first_clamp = time;
        outcome->first_clamp_lane = lane;
    }
    outcome->clamps += clamps;
}

HOT void move(struct engine *engine, struct actor *actor, struct moment *moment)
{
    struct lane *lane = &engine->lanes[moment->lane];

    lane->shift = engine->lanes[moment->leader].shift;
    if (moment->receives && moment->own_slack == 0)
        lane->caught_up += greatest(0, lane->shift - actor->hold.shift);
    double clamped_before = lane->clamped;
    bool is_clamped =
        lane_move(lane, moment->time, moment->cost, moment->own_slack, moment->carry, actor->hold);
    if (moment->is_counted) {
        actor->outcome.removed += moment->cost - (lane->clamped - clamped_before);
        count_clamp(&actor->outcome, is_clamped, moment->time, moment->lane);
    }
    if (moment->may_be_followed)
        history_add(&engine->histories[moment->lane], lane);
    moment->time = lane->moved;
    for (uint32_t i = 0; i < moment->ties; i++) {
        const struct tie *tie = &actor->batch.ties.items[actor->first_tie++];
        if (tie->kind == TIE_REMOVES) {
            wait_groups_remove(&engine->wait_groups, tie->wait_group);
        } else if (tie->kind >= TIE_ARRIVES) {
            wait_groups_arrive(&engine->wait_groups, tie, lane->moved);
            actor->arrivals += tie->crowd > 0;
        }
    }
    actor->hold = NO_HOLD;
    actor->passed = 0;
    actor->next++;
}

static void hand_back(const struct engine *engine, struct actor *actor)
{
    engine->front->take(engine->front->context, actor - engine->actors, actor->batch.moments.items,
                        actor->next);
    actor->batch.moments.count = actor->batch.ties.count = actor->next = actor->first_tie = 0;
}

static void finish(const struct engine *engine, struct actor *actor)
{
    hand_back(engine, actor);
    free(actor->batch.moments.items);
    free(actor->batch.ties.items);
    actor->batch = (struct batch){0};
    actor->state = DONE;
}

static bool refill(struct engine *engine, struct actor *actor)
{
    hand_back(engine, actor);
    if (!engine->error)
        engine->error = engine->front->fill(engine->front->context, actor - engine->actors,
                                            engine->batch_size, &actor->batch);
    return !engine->error && actor->batch.moments.count;
}

static void run(struct engine *engine, struct actor *actor)
{
    while (actor->next < actor->batch.moments.count || refill(engine, actor)) {
        struct moment *moment = &actor->batch.moments.items[actor->next];
        if (actor->arrivals >= engine->arrivals_allowed) {
            actor->arrivals = 0;
            actor->rested_before = actor->rested;
            actor->rested = moment->time;
            actor->state = RESTING;
            return;
        }
        if (!pass_wait_groups(engine, actor, moment)) {
            actor->state = WAITING;
            return;
        }
        move(engine, actor, moment);
    }
    finish(engine, actor);
}

static double time_of(const struct actor *actor)
{
    return actor->state == DONE ? INFINITY : actor->batch.moments.items[actor->next].time;
}

static void prefetch_ready(const struct engine *engine)
{
    if (engine->ready.count < 2)
        return;
    const uint32_t *last = &engine->ready.items[engine->ready.count - 1];
    const struct actor *next = &engine->actors[last[0]];

    prefetched(&engine->actors[last[-1]], sizeof *next);
    if (next->batch.moments.items && next->batch.ties.items) {
        prefetched(next->batch.moments.items + next->next, 8 * CACHE_LINE);
        prefetched(next->batch.ties.items + next->first_tie, 4 * CACHE_LINE);
    }
}

static struct progress_of_partitions run_ready(struct engine *engine)
{
    struct progress_of_partitions progress = {INFINITY, 0, engine->ready.count > 0};

    while (engine->ready.count) {
        struct actor *actor = &engine->actors[engine->ready.items[--engine->ready.count]];
        prefetch_ready(engine);
        run(engine, actor);
    }
    for (uint32_t i = 0; i < engine->front->actors; i++)
        progress.earliest = least(progress.earliest, time_of(&engine->actors[i]));
    progress.error = engine->error;
    return progress;
}

static void end_rests(struct engine *engine, double earliest)
{
    for (struct actor *actor = engine->actors; actor < engine->actors + engine->front->actors;
         actor++)
        if (actor->state == RESTING && actor->rested_before <= earliest)
            make_ready(engine, actor);
}

static void break_cycle(struct engine *engine, double earliest)
{
    for (struct actor *actor = engine->actors; actor < engine->actors + engine->front->actors;
         actor++) {
        if (actor->state == WAITING && time_of(actor) == earliest) {
            pass_tie(actor, next_tie(actor)->partner);
            make_ready(engine, actor);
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
        /* The others must hear of the wait groups that this has opened, or they would idle for a
         * round.
         */
        wait_groups_take_packets(&engine->wait_groups, partitions_exchange(NULL));
        idle_rounds = progress.is_busy ? 0 : idle_rounds + 1;
        /* Only after all have ended their rests in vain is it a cycle. */
        end_rests(engine, idle_rounds < 2 ? progress.earliest : INFINITY);
        if (idle_rounds > 2 && engine->front->refuses_cycles)
            return -EDEADLK;
        if (idle_rounds > 2)
            break_cycle(engine, progress.earliest);
    }
}

int engine_run(const struct front_end *front, struct lane *lanes, struct outcome *outcome)
{
    struct engine engine = {
        .front = front,
        .lanes = lanes,
        .histories = NEW(struct history, front->lanes),
        .actors = NEW(struct actor, front->actors),
        .wait_groups = {.context = &engine,
                        .wake = wake,
                        .tables = NEW(struct lists, WAIT_GROUP_TABLES)},
        .batch_size = MIN(MAX(MOMENTS_KEPT / (front->actors + 1), BATCH_MIN), BATCH_MAX),
        .arrivals_allowed =
            MIN(MAX(ARRIVALS_KEPT / (front->actors + 1), ARRIVALS_MIN), ARRIVALS_MAX)};
    ARRAY(struct outcome) outcomes = {0};

    for (uint32_t i = 0; i < front->lanes; i++)
        lanes[i] = NEW_LANE;
    for (uint32_t i = front->actors; i-- > 0;) {
        engine.actors[i] = (struct actor){.hold = NO_HOLD, .rested = -INFINITY};
        make_ready(&engine, &engine.actors[i]);
    }
    int error = run_all(&engine);
    for (struct actor *actor = engine.actors; actor < engine.actors + front->actors; actor++) {
        finish(&engine, actor);
        *PUSH(&outcomes) = actor->outcome;
    }
    PARTITIONS_COLLECT(&outcomes);
    *outcome = (struct outcome){0};
    EACH (part, &outcomes) {
        outcome->removed += part->removed;
        count_clamp(outcome, part->clamps, part->first_clamp, part->first_clamp_lane);
    }
    for (uint32_t i = 0; i < front->lanes; i++)
        free(engine.histories[i].kept);
    free(engine.histories);
    free(outcomes.items);
    free(engine.actors);
    free(engine.ready.items);
    wait_groups_free(&engine.wait_groups);
    return error;
}
