/* Moves each container's events in order. One that needs another container's event has that
 * container run until it is there, so the time per event does not depend on how many containers
 * there are. */
#include <string.h>

#include "analysis/compensate/dump/dump.h"
#include "analysis/compensate/dump/fields.h"

struct runner {
    struct lane lane;
    uint32_t next;        /* the state that starts next */
    ARRAY(uint32_t) open; /* the one that ends first is last */
    uint32_t edge;        /* where the end that is waiting goes on, or 0 */
    struct hold hold;
    bool busy;
};

/* A container is to run until this time has been moved. */
struct demand {
    uint32_t container;
    const double *moved;
};

#define STATE(index) (&dump->states.items[index])

static struct demand demand_of(const struct dump *dump, uint32_t container, uint32_t state, int end)
{
    return (struct demand){isnan(STATE(state)->moved[end]) ? container : 0,
                           &STATE(state)->moved[end]};
}

static void meet(struct runner *runner, const struct state *partner, int end)
{
    hold_meeting(&runner->hold, &runner->lane, partner->times[end], partner->moved[end]);
}

static struct demand hold_receive(const struct dump *dump, struct runner *runner,
                                  const struct link *link)
{
    const struct state *send = STATE(link->send), *receive = STATE(link->receive);
    struct demand demand = demand_of(dump, link->from, link->send, START);
    double copy = dump_copy_time(dump, link->bytes),
           transfer = receive->times[END] - send->times[START];
    bool late = receive->times[START] >= send->times[END];
    enum call call = call_of(dump, link->send);

    if (demand.container)
        return demand;
    if (!late && is_synchronous(dump, link) && call != CALL_ISEND && call != CALL_ISSEND) {
        meet(runner, send, START);
        return demand;
    }
    /* A late receiver shows only that the transfer took no longer, and it took at least two copies.
     */
    hold_behind(&runner->hold, send->times[START], send->moved[START],
                late && dump->lower ? greatest(0, transfer - 2 * copy) : 0);
    runner->hold.own_slack =
        greatest(runner->hold.own_slack, receive->times[END] - runner->lane.measured - copy);
    return demand;
}

/* A send that ended before its receive began was not synchronous, whatever its size. */
static struct demand hold_for_receiver(const struct dump *dump, struct runner *runner,
                                       const struct link *link, double now, bool to_its_end)
{
    int end = to_its_end && STATE(link->receive)->times[END] < now ? END : START;
    uint32_t partner = end == END ? link->receive : link->post;
    struct demand demand = demand_of(dump, link->to, partner, end);

    if (!demand.container && STATE(partner)->times[end] <= now)
        meet(runner, STATE(partner), end);
    return demand;
}

static struct demand hold_member(struct dump *dump, struct runner *runner,
                                 const struct arrival *member)
{
    uint32_t *next = &dump->gates.items[member->gate];

    for (; *next <= member->needs; ++*next) {
        struct arrival *arrival = &dump->members.items[*next];
        struct demand demand = demand_of(dump, arrival->container, arrival->state, START);
        if (demand.container)
            return demand;
        arrival->latest =
            greatest(*demand.moved, arrival[-1].state && arrival[-1].gate == arrival->gate
                                        ? arrival[-1].latest
                                        : -INFINITY);
    }
    const struct arrival *last = &dump->members.items[member->needs];
    hold_meeting(&runner->hold, &runner->lane, STATE(last->state)->times[START], last->latest);
    return (struct demand){0};
}

static struct demand hold_edge(struct dump *dump, struct runner *runner, struct edge edge,
                               double now)
{
    if (edge.kind == EDGE_MEMBER)
        return hold_member(dump, runner, &dump->members.items[edge.index]);
    const struct link *link = &dump->links.items[edge.index];
    const struct state *send = STATE(link->send);
    enum call call = call_of(dump, link->send);

    if (edge.kind == EDGE_RECEIVE)
        return hold_receive(dump, runner, link);
    if (is_synchronous(dump, link) &&
        (edge.kind == EDGE_WAIT || (call != CALL_ISEND && call != CALL_ISSEND)))
        return hold_for_receiver(dump, runner, link, now, edge.kind == EDGE_WAIT);
    /* The wait for a small message lasts until it has been copied. */
    if (edge.kind == EDGE_WAIT && !isnan(send->moved[END]))
        hold_behind(&runner->hold, send->times[END], send->moved[END],
                    greatest(0, now - send->times[END] - dump_copy_time(dump, link->bytes)) -
                        dump->overhead);
    return (struct demand){0};
}

static void move(const struct dump *dump, struct runner *runner, struct state *state, int end,
                 int events, struct outcome *outcome, uint32_t container)
{
    double cost = runner->lane.measured > -INFINITY ? events * dump->overhead : 0;

    state->moved[end] =
        lane_move(&runner->lane, state->times[end], cost, CARRIED_EVENTS * dump->overhead,
                  runner->hold, outcome, container);
    runner->hold = NO_HOLD;
}

static bool ends_first(const struct dump *dump, const struct state *open, const struct state *next)
{
    return open->times[END] < next->times[START] ||
           (open->times[END] == next->times[START] &&
            (next->times[END] > open->times[END] ||
             dump->labels.items[next->label].depth <= dump->labels.items[open->label].depth));
}

/* States of different types may overlap without nesting. */
static void open_next(const struct dump *dump, struct runner *runner)
{
    uint32_t *place = PUSH(&runner->open);

    for (; place > runner->open.items &&
           STATE(place[-1])->times[END] < STATE(runner->next)->times[END];
         place--)
        *place = place[-1];
    *place = runner->next;
    runner->next = STATE(runner->next)->next;
}

/* Returns what it needs first, if anything. Recording a send's link costs one more event. */
static struct demand run(struct dump *dump, struct runner *runner, struct demand goal,
                         struct outcome *outcome)
{
    while ((runner->next || runner->open.count) && (!goal.moved || isnan(*goal.moved))) {
        uint32_t top = runner->open.count ? runner->open.items[runner->open.count - 1] : 0;
        if (!top || (runner->next && !ends_first(dump, STATE(top), STATE(runner->next)))) {
            move(dump, runner, STATE(runner->next), START, 1, outcome, goal.container);
            open_next(dump, runner);
            continue;
        }
        for (runner->edge = runner->edge ? runner->edge : STATE(top)->edges; runner->edge;
             runner->edge = dump->edges.items[runner->edge].next) {
            struct demand demand =
                hold_edge(dump, runner, dump->edges.items[runner->edge], STATE(top)->times[END]);
            if (demand.container)
                return demand;
        }
        move(dump, runner, STATE(top), END, 1 + call_sends(call_of(dump, top)), outcome,
             goal.container);
        runner->open.count--;
    }
    return (struct demand){0};
}

static int refuse_cycle(const struct dump *dump, const struct runner *runners, uint32_t waiting,
                        uint32_t other)
{
    const struct runner *first = &runners[waiting], *second = &runners[other];
    bool sends = dump->edges.items[first->edge].kind != EDGE_RECEIVE ||
                 dump->edges.items[second->edge].kind != EDGE_RECEIVE;

    return line_error(dump->path, STATE(first->open.items[first->open.count - 1])->line,
                      "a cycle: this call of %s waits for %s, which at line %u is waiting for it%s",
                      container_name(dump, waiting), container_name(dump, other),
                      STATE(second->open.items[second->open.count - 1])->line,
                      sends ? "; if these sends did not wait for their receives, raise SYNC-BYTES"
                            : "");
}

static void measure_run(const struct dump *dump, const struct runner *runners,
                        struct outcome *outcome)
{
    double start = INFINITY, measured = -INFINITY, moved = -INFINITY;

    for (uint32_t i = 1; i < dump->containers.count; i++) {
        if (dump->containers.items[i].first)
            start = least(start, STATE(dump->containers.items[i].first)->times[START]);
        measured = greatest(measured, runners[i].lane.measured);
        moved = greatest(moved, runners[i].lane.moved);
    }
    outcome->before = measured - start;
    outcome->after = moved - start;
}

int dump_move(struct dump *dump, struct outcome *outcome)
{
    struct runner *runners = NEW(struct runner, dump->containers.count);
    ARRAY(struct demand) goals = {0};
    int error = 0;

    *outcome = (struct outcome){0};
    for (uint32_t i = 1; i < dump->containers.count; i++)
        runners[i] = (struct runner){
            .lane = NEW_LANE, .next = dump->containers.items[i].first, .hold = NO_HOLD};
    for (uint32_t i = 1; !error && i < dump->containers.count; i++) {
        *PUSH(&goals) = (struct demand){i, NULL};
        while (!error && goals.count) {
            struct demand goal = goals.items[goals.count - 1],
                          need = run(dump, &runners[goal.container], goal, outcome);
            runners[goal.container].busy = need.container;
            if (!need.container)
                goals.count--;
            else if (runners[need.container].busy)
                error = refuse_cycle(dump, runners, goal.container, need.container);
            else
                *PUSH(&goals) = need;
        }
    }
    measure_run(dump, runners, outcome);
    for (uint32_t i = 1; i < dump->containers.count; i++)
        free(runners[i].open.items);
    free(runners);
    free(goals.items);
    return error;
}
