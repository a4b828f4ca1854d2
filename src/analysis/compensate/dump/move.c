/* Gives the engine the points of pj_dump's text as timestamps, and explains a cycle if it finds
 * one. */
#include <assert.h>
#include <errno.h>

#include "analysis/compensate/dump/dump.h"
#include "analysis/compensate/dump/fields.h"

/* Goes through a container's starts and ends in order. */
struct container_walk {
    uint32_t next;        /* the state that starts next */
    ARRAY(uint32_t) open; /* the one that ends first is last */
    double previous;      /* the time of the latest point */
};

struct dump_input {
    struct dump *dump;
    struct container_walk *walks; /* by container */
    uint32_t *waiters;            /* by point */
    uint32_t *member_waiters;     /* by member */
    struct tare_map members;      /* state -> member */
};

/* Whether an open state ends before the next starts. At equal times it does, unless the next is an
 * empty child of it. */
static bool ends_first(const struct dump *dump, const struct dump_state *open,
                       const struct dump_state *next)
{
    return open->times[END] < next->times[START] ||
           (open->times[END] == next->times[START] &&
            (next->times[END] > open->times[END] ||
             dump->labels.items[next->label].depth <= dump->labels.items[open->label].depth));
}

/* Returns its number, or 0 after the last. States of different types may overlap without nesting,
 * so the open ones are kept sorted by their end. */
static uint32_t next_point(const struct dump *dump, struct container_walk *walk)
{
    uint32_t open = walk->open.count ? walk->open.items[walk->open.count - 1] : 0;
    uint32_t next = walk->next;

    if (open && (!next || ends_first(dump, STATE_AT(open), STATE_AT(next)))) {
        walk->open.count--;
        return point_number(open, END);
    }
    if (!next)
        return 0;
    uint32_t *place = PUSH(&walk->open);
    for (; place > walk->open.items && STATE_AT(place[-1])->times[END] < STATE_AT(next)->times[END];
         place--)
        *place = place[-1];
    *place = next;
    walk->next = STATE_AT(next)->next;
    return point_number(next, START);
}

/* The receive of an asynchronous message lasts at least one copy. If the receiver came late, the
 * trace shows only an upper bound for the transfer. The lower bound is two copies. */
static double slack_of_receive(const struct dump *dump, const struct edge *edge, double previous,
                               struct timestamp *stamp)
{
    double copy = dump_copy_time(dump, edge->transfer.bytes);
    bool late = edge->start.time >= edge->partner_end.time;

    if (!late && edge->transfer.flags & SEND_SYNCHRONOUS)
        return timestamp_meets(stamp, previous, edge->partner.time);
    stamp->own_slack = greatest(stamp->own_slack, edge->end.time - previous - copy);
    return late && dump->lower ? greatest(0, edge->end.time - edge->partner.time - 2 * copy) : 0;
}

static struct wait_action action_for(const struct dump *dump, const struct edge *edge,
                                     double previous, struct timestamp *stamp)
{
    struct wait_action action = {.kind = edge->is_bound ? ACTION_WAITS : ACTION_CHECKS,
                                 .wait_group = edge->wait_group.key,
                                 .partner = edge->partner.time};

    if (edge->cause == WAIT_LATE_SENDER) {
        action.slack = slack_of_receive(dump, edge, previous, stamp);
    } else if (edge->cause == WAIT_OTHER) {
        /* The wait for a small message lasts until that is copied. */
        action.kind = ACTION_FOLLOWS;
        action.slack = greatest(0, edge->end.time - edge->partner.time -
                                       dump_copy_time(dump, edge->transfer.bytes)) -
                       dump->overhead;
    } else if (edge->is_bound) {
        action.slack = timestamp_meets(stamp, previous, edge->partner.time);
    }
    return action;
}

/* A root comes as long after the last of its partners as it did, and not after each of them. */
static void follow_last_partner(struct wait_action *actions, size_t count, double previous)
{
    double last = previous;

    for (size_t i = 0; i < count; i++)
        if (actions[i].kind == ACTION_WAITS)
            last = greatest(last, actions[i].partner);
    for (size_t i = 0; i < count; i++)
        if (actions[i].kind == ACTION_WAITS)
            actions[i].slack = greatest(actions[i].slack, last - actions[i].partner);
}

/* A member's wait group opens once it and all that started before it have arrived. */
static struct wait_action arrival_of_member(const struct dump_input *input, uint32_t number)
{
    const struct collective_member *member = &input->dump->members.items[number];
    bool has_earlier = number > 1 && member[-1].collective == member->collective;
    bool has_later =
        number + 1 < input->dump->members.count && member[1].collective == member->collective;

    return action_of_arrival(
        &(struct arrival){.wait_group.key = wait_group_key(WAIT_GROUP_OF_COLLECTIVE, 0, number),
                          .arrivals_needed = has_earlier ? 2 : 1,
                          .waiters = input->member_waiters[number],
                          .opens_next = has_later});
}

static void add_timestamp(struct dump_input *input, uint32_t container, uint32_t point,
                          struct timestamp_batch *batch)
{
    const struct dump *dump = input->dump;
    struct container_walk *walk = &input->walks[container];
    uint32_t state = state_of_point(point);
    int end = end_of_point(point);
    size_t first_action = batch->actions.count;
    struct timestamp stamp = {.time = STATE_AT(state)->times[end],
                              .carry = CARRIED_EVENTS * dump->overhead,
                              .thread = container,
                              .shift_from = container,
                              .point = point,
                              .is_counted = true};
    struct edge edge;

    if (walk->previous > -INFINITY)
        stamp.cost = dump->overhead;
    if (end == END) {
        if (call_sends(call_of(dump, state)))
            stamp.cost += dump->overhead; /* for recording its link */
        bool is_synchronous = false;
        EACH_DEPENDENCY (dependency, state) {
            if (!dump_edge(dump, container, state, *dependency, &edge))
                continue;
            *APPEND(&batch->actions) = action_for(dump, &edge, walk->previous, &stamp);
            is_synchronous |=
                dependency->kind != ON_MEMBER && edge.transfer.flags & SEND_SYNCHRONOUS;
        }
        if (is_synchronous && call_is_collective(call_of(dump, state)))
            follow_last_partner(&batch->actions.items[first_action],
                                batch->actions.count - first_action, walk->previous);
    }
    if (input->waiters[point])
        *APPEND(&batch->actions) = action_of_arrival(
            &(struct arrival){.wait_group.key = wait_group_key(WAIT_GROUP_AT_POINT, 0, point),
                              .arrivals_needed = 1,
                              .waiters = input->waiters[point]});
    if (end == START && call_is_collective(call_of(dump, state)))
        *APPEND(&batch->actions) = arrival_of_member(input, *map_at(&input->members, state, 0));
    stamp.action_count = batch->actions.count - first_action;
    walk->previous = stamp.time;
    *APPEND(&batch->timestamps) = stamp;
}

static int fill(void *context, uint32_t container, size_t wanted, struct timestamp_batch *batch)
{
    struct dump_input *input = context;

    for (size_t i = 0; i < wanted; i++) {
        uint32_t point = next_point(input->dump, &input->walks[container]);
        if (!point)
            break;
        add_timestamp(input, container, point, batch);
    }
    return 0;
}

static void take(void *context, uint32_t container, const struct timestamp *moved, size_t count)
{
    struct dump *dump = ((struct dump_input *)context)->dump;

    (void)container;
    for (; count; count--, moved++)
        STATE_AT(state_of_point(moved->point))->moved[end_of_point(moved->point)] = moved->time;
}

static void count_waiters(struct dump_input *input)
{
    const struct dump *dump = input->dump;
    struct edge edge;

    for (uint32_t i = 1; i < dump->members.count; i++)
        *map_at(&input->members, dump->members.items[i].state, 0) = i;
    for (uint32_t state = 1; state < dump->states.count; state++) {
        EACH_DEPENDENCY (dependency, state) {
            if (dependency->kind == ON_MEMBER)
                input->member_waiters[dump->members.items[dependency->index].needs]++;
            else if (dump_edge(dump, 0, state, *dependency, &edge))
                input->waiters[number_of(edge.partner)]++;
        }
    }
}

/* Where a cycle has stopped a container, and why. */
struct stuck_container {
    uint32_t state;     /* whose end it could not move, or 0 if it is not stuck */
    uint32_t waits_for; /* a container */
    bool receives;
};

static bool has_moved(const struct dump *dump, uint32_t point)
{
    return !isnan(STATE_AT(state_of_point(point))->moved[end_of_point(point)]);
}

/* The container of the earliest member up to `last` whose start has not moved, or 0. */
static uint32_t first_unmoved_member(const struct dump *dump, uint32_t last)
{
    const struct collective_member *members = dump->members.items;
    uint32_t container = 0;

    for (uint32_t i = last; i && members[i].collective == members[last].collective; i--)
        if (!has_moved(dump, point_number(members[i].state, START)))
            container = members[i].container;
    return container;
}

/* Or 0. */
static uint32_t first_unmoved_point(const struct dump *dump, uint32_t container)
{
    struct container_walk walk = {.next = dump->containers.items[container].first};
    uint32_t point = next_point(dump, &walk);

    while (point && has_moved(dump, point))
        point = next_point(dump, &walk);
    free(walk.open.items);
    return point;
}

static struct stuck_container where_stuck(const struct dump *dump, uint32_t container)
{
    struct stuck_container stuck = {.state = state_of_point(first_unmoved_point(dump, container))};
    struct edge edge;

    EACH_DEPENDENCY (dependency, stuck.state) {
        if (!dump_edge(dump, container, stuck.state, *dependency, &edge) ||
            edge.cause == WAIT_OTHER)
            continue;
        if (dependency->kind == ON_MEMBER)
            stuck.waits_for =
                first_unmoved_member(dump, dump->members.items[dependency->index].needs);
        else if (!has_moved(dump, number_of(edge.partner)))
            stuck.waits_for = thread_of(edge.partner);
        stuck.receives = edge.cause == WAIT_LATE_SENDER;
        if (stuck.waits_for)
            break;
    }
    return stuck;
}

/* From any stuck container, it follows the waits until one leads to a container that it has seen.
 */
static int refuse_cycle(const struct dump *dump)
{
    struct stuck_container *seen = NEW(struct stuck_container, dump->containers.count);
    uint32_t container = 1;

    while (container + 1 < dump->containers.count && !where_stuck(dump, container).state)
        container++;
    for (;;) {
        seen[container] = where_stuck(dump, container);
        uint32_t next = seen[container].waits_for;
        if (!next || seen[next].state)
            break;
        container = next;
    }
    struct stuck_container first = seen[container], second = seen[first.waits_for];
    free(seen);
    return line_error(dump->path, STATE_AT(first.state)->line,
                      "a cycle: this call of %s waits for %s, which at line %u is waiting for it%s",
                      container_name(dump, container), container_name(dump, first.waits_for),
                      STATE_AT(second.state)->line,
                      first.receives && second.receives
                          ? ""
                          : "; if these sends did not wait for their receives, raise SYNC-BYTES");
}

static void measure_run(const struct dump *dump, const struct moved_thread *threads,
                        struct compensation_outcome *outcome)
{
    double start = INFINITY, measured = -INFINITY, moved = -INFINITY;

    for (uint32_t i = 1; i < dump->containers.count; i++) {
        if (dump->containers.items[i].first)
            start = least(start, STATE_AT(dump->containers.items[i].first)->times[START]);
        measured = greatest(measured, threads[i].measured);
        moved = greatest(moved, threads[i].moved);
    }
    outcome->before = measured - start;
    outcome->after = moved - start;
}

int dump_move(struct dump *dump, struct compensation_outcome *outcome)
{
    uint32_t count = dump->containers.count;
    struct moved_thread *threads = NEW(struct moved_thread, count);
    struct dump_input input = {.dump = dump,
                               .walks = NEW(struct container_walk, count),
                               .waiters = NEW(uint32_t, point_number(dump->states.count, START)),
                               .member_waiters = NEW(uint32_t, dump->members.count)};
    struct engine_input engine_input = {.context = &input,
                                        .processes = count,
                                        .threads = count,
                                        .refuses_cycles = true,
                                        .fill = fill,
                                        .take = take};

    for (uint32_t i = 0; i < count; i++)
        input.walks[i] =
            (struct container_walk){.next = dump->containers.items[i].first, .previous = -INFINITY};
    count_waiters(&input);
    int error = engine_run(&engine_input, threads, outcome);
    assert(!error || error == -EDEADLK);
    measure_run(dump, threads, outcome);
    for (uint32_t i = 0; i < count; i++)
        free(input.walks[i].open.items);
    free(input.walks);
    free(input.waiters);
    free(input.member_waiters);
    tare_map_free(&input.members);
    free(threads);
    return error ? refuse_cycle(dump) : 0;
}
