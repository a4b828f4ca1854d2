/* The engine's front end for the text. Each container is an actor with one lane. */
#include <errno.h>

#include "analysis/compensate/dump/dump.h"
#include "analysis/compensate/dump/fields.h"

/* Goes through a container's starts and ends in order. */
struct walk {
    uint32_t next;        /* the state that starts next */
    ARRAY(uint32_t) open; /* the one that ends first is last */
    double previous;      /* time */
};

struct front {
    struct dump *dump;
    struct walk *walks;
    uint32_t *waiters;        /* by point */
    uint32_t *member_waiters; /* by member */
    struct tare_map members;  /* state -> member */
};

#define STATE(index) (&dump->states.items[index])
#define EACH_DEPENDENCY(item, state)                                                               \
    for (__auto_type(item) = &dump->dependencies.items[STATE(state)->dependencies];                \
         (item) != dump->dependencies.items; (item) = &dump->dependencies.items[(item)->next])

static bool ends_first(const struct dump *dump, const struct state *open, const struct state *next)
{
    return open->times[END] < next->times[START] ||
           (open->times[END] == next->times[START] &&
            (next->times[END] > open->times[END] ||
             dump->labels.items[next->label].depth <= dump->labels.items[open->label].depth));
}

/* Returns its number, or 0 after the last. States of different types may overlap without nesting.
 */
static uint32_t next_point(const struct dump *dump, struct walk *walk)
{
    uint32_t top = walk->open.count ? walk->open.items[walk->open.count - 1] : 0,
             state = walk->next;

    if (top && (!state || ends_first(dump, STATE(top), STATE(state)))) {
        walk->open.count--;
        return 2 * top + END;
    }
    if (!state)
        return 0;
    uint32_t *place = PUSH(&walk->open);
    for (; place > walk->open.items && STATE(place[-1])->times[END] < STATE(state)->times[END];
         place--)
        *place = place[-1];
    *place = state;
    walk->next = STATE(state)->next;
    return 2 * state + START;
}

/* A late receiver shows only that the transfer took no longer, and it took at least two copies. */
static double slack_of_receive(const struct dump *dump, const struct edge *edge, double previous,
                               struct moment *moment)
{
    double copy = dump_copy_time(dump, edge->transfer.bytes);
    bool late = edge->start.time >= edge->partner_end.time;

    if (!late && edge->transfer.flags & SEND_SYNCHRONOUS)
        return moment_meets(moment, previous, edge->partner.time);
    moment->own_slack = greatest(moment->own_slack, edge->end.time - previous - copy);
    return late && dump->lower ? greatest(0, edge->end.time - edge->partner.time - 2 * copy) : 0;
}

static struct tie tie_of(const struct dump *dump, const struct edge *edge, double previous,
                         struct moment *moment)
{
    struct tie tie = {edge->is_bound ? TIE_WAITS : TIE_CHECKS, .wait_group = edge->wait_group.key,
                      .partner = edge->partner.time};

    if (edge->cause == WAIT_LATE_SENDER) {
        tie.slack = slack_of_receive(dump, edge, previous, moment);
    } else if (edge->cause ==
               WAIT_OTHER) { /* the wait for a small message lasts until it is copied */
        tie.kind = TIE_FOLLOWS;
        tie.slack = greatest(0, edge->end.time - edge->partner.time -
                                    dump_copy_time(dump, edge->transfer.bytes)) -
                    dump->overhead;
    } else if (edge->is_bound) {
        tie.slack = moment_meets(moment, previous, edge->partner.time);
    }
    return tie;
}

/* A member's wait group opens once it and all that started before it have arrived. */
static struct tie arrival_of_member(const struct front *front, uint32_t number)
{
    const struct member *member = &front->dump->members.items[number];
    bool has_earlier = number > 1 && member[-1].collective == member->collective,
         has_later =
             number + 1 < front->dump->members.count && member[1].collective == member->collective;

    return tie_of_arrival(
        &(struct arrival){.wait_group.key = wait_group_key(WAIT_GROUP_OF_COLLECTIVE, 0, number),
                          .crowd = 1 + has_earlier,
                          .waiters = front->member_waiters[number],
                          .opens_next = has_later});
}

/* Recording a send's link costs one more event. */
static void add_moment(struct front *front, uint32_t container, uint32_t point, struct batch *batch)
{
    const struct dump *dump = front->dump;
    struct walk *walk = &front->walks[container];
    uint32_t state = point / 2, end = point % 2;
    size_t first_tie = batch->ties.count;
    struct moment moment = {STATE(state)->times[end],
                            .carry = CARRIED_EVENTS * dump->overhead,
                            .lane = container,
                            .leader = container,
                            .note = point,
                            .is_counted = true};
    struct edge edge;

    if (walk->previous > -INFINITY)
        moment.cost = (1 + (end == END && call_sends(call_of(dump, state)))) * dump->overhead;
    EACH_DEPENDENCY (dependency, end == END ? state : 0)
        if (dump_edge(dump, container, state, *dependency, &edge))
            *APPEND(&batch->ties) = tie_of(dump, &edge, walk->previous, &moment);
    if (front->waiters[point])
        *APPEND(&batch->ties) = tie_of_arrival(
            &(struct arrival){.wait_group.key = wait_group_key(WAIT_GROUP_AT_POINT, 0, point),
                              .crowd = 1,
                              .waiters = front->waiters[point]});
    if (end == START && call_of(dump, state) >= CALL_SCATTER)
        *APPEND(&batch->ties) = arrival_of_member(front, *map_at(&front->members, state, 0));
    moment.ties = batch->ties.count - first_tie;
    walk->previous = moment.time;
    *APPEND(&batch->moments) = moment;
}

static int fill(void *context, uint32_t container, size_t wanted, struct batch *batch)
{
    struct front *front = context;

    for (uint32_t point; wanted-- && (point = next_point(front->dump, &front->walks[container]));)
        add_moment(front, container, point, batch);
    return 0;
}

static void take(void *context, uint32_t container, const struct moment *moved, size_t count)
{
    struct dump *dump = ((struct front *)context)->dump;

    (void)container;
    for (; count; count--, moved++)
        STATE(moved->note / 2)->moved[moved->note % 2] = moved->time;
}

static void count_waiters(struct front *front)
{
    const struct dump *dump = front->dump;
    struct edge edge;

    for (uint32_t i = 1; i < dump->members.count; i++)
        *map_at(&front->members, dump->members.items[i].state, 0) = i;
    for (uint32_t state = 1; state < dump->states.count; state++) {
        EACH_DEPENDENCY (dependency, state) {
            if (dependency->kind == ON_MEMBER)
                front->member_waiters[dump->members.items[dependency->index].needs]++;
            else if (dump_edge(dump, 0, state, *dependency, &edge))
                front->waiters[number_of(edge.partner)]++;
        }
    }
}

/* The end at which a container has stopped, and why. */
struct stop {
    uint32_t state, other; /* the container that it waits for */
    bool receives;
};

static uint32_t first_unmoved_member(const struct dump *dump, uint32_t last)
{
    const struct member *members = dump->members.items;
    uint32_t container = 0;

    for (uint32_t i = last; i && members[i].collective == members[last].collective; i--)
        container = isnan(STATE(members[i].state)->moved[START]) ? members[i].container : container;
    return container;
}

static struct stop stop_of(const struct dump *dump, uint32_t container)
{
    struct walk walk = {.next = dump->containers.items[container].first};
    struct stop stop = {0};
    struct edge edge;
    uint32_t point;

    while ((point = next_point(dump, &walk)) && !isnan(STATE(point / 2)->moved[point % 2]))
        continue;
    free(walk.open.items);
    EACH_DEPENDENCY (dependency, stop.state = point / 2) {
        if (stop.other || !dump_edge(dump, container, stop.state, *dependency, &edge) ||
            edge.cause == WAIT_OTHER)
            continue;
        if (dependency->kind == ON_MEMBER)
            stop.other = first_unmoved_member(dump, dump->members.items[dependency->index].needs);
        else if (isnan(STATE(number_of(edge.partner) / 2)->moved[number_of(edge.partner) % 2]))
            stop.other = thread_of(edge.partner);
        stop.receives = edge.cause == WAIT_LATE_SENDER;
    }
    return stop;
}

static int refuse_cycle(const struct dump *dump)
{
    struct stop *stops = NEW(struct stop, dump->containers.count);
    uint32_t waiting = 1;

    while (waiting + 1 < dump->containers.count && !stop_of(dump, waiting).state)
        waiting++;
    while ((stops[waiting] = stop_of(dump, waiting)).other && !stops[stops[waiting].other].state)
        waiting = stops[waiting].other;
    struct stop first = stops[waiting], second = stops[first.other];
    free(stops);
    return line_error(dump->path, STATE(first.state)->line,
                      "a cycle: this call of %s waits for %s, which at line %u is waiting for it%s",
                      container_name(dump, waiting), container_name(dump, first.other),
                      STATE(second.state)->line,
                      first.receives && second.receives
                          ? ""
                          : "; if these sends did not wait for their receives, raise SYNC-BYTES");
}

static void measure_run(const struct dump *dump, const struct lane *lanes, struct outcome *outcome)
{
    double start = INFINITY, measured = -INFINITY, moved = -INFINITY;

    for (uint32_t i = 1; i < dump->containers.count; i++) {
        if (dump->containers.items[i].first)
            start = least(start, STATE(dump->containers.items[i].first)->times[START]);
        measured = greatest(measured, lanes[i].measured);
        moved = greatest(moved, lanes[i].moved);
    }
    outcome->before = measured - start;
    outcome->after = moved - start;
}

int dump_move(struct dump *dump, struct outcome *outcome)
{
    uint32_t count = dump->containers.count;
    struct lane *lanes = NEW(struct lane, count);
    struct front front = {dump,
                          NEW(struct walk, count),
                          NEW(uint32_t, 2 * dump->states.count),
                          NEW(uint32_t, dump->members.count),
                          {0}};

    for (uint32_t i = 0; i < count; i++)
        front.walks[i] =
            (struct walk){.next = dump->containers.items[i].first, .previous = -INFINITY};
    count_waiters(&front);
    int error =
        engine_run(&(struct front_end){&front, count, count, true, fill, take}, lanes, outcome);
    measure_run(dump, lanes, outcome);
    for (uint32_t i = 0; i < count; i++)
        free(front.walks[i].open.items);
    free(front.walks);
    free(front.waiters);
    free(front.member_waiters);
    tare_map_free(&front.members);
    free(lanes);
    return error ? refuse_cycle(dump) : 0;
}
