#include "analysis/compensate/partners.h"

#include "analysis/histogram.h"
#include "analysis/waits.h"
#include "format/openmp.h"

/* A send of standard mode may wait for its receive from the first size on, and is taken to from the
 * second. */
enum {
    MAY_WAIT_BYTES = 4 << 10,
    WAITS_BYTES = 64 << 10
};

#define FORK UINT32_MAX     /* in place of a barrier's ordinal */
#define CREATION UINT32_MAX /* in place of a span's name */

struct team_level {
    struct openmp_arrival place;
    bool is_barrier;
};

struct team_stack {
    ARRAY(struct team_level) levels;
};

static int size_class(uint64_t bytes)
{
    return bytes ? 64 - __builtin_clzll(bytes) : 0;
}

/* Only a receiver that was waiting shows how long a transfer takes. */
static void measure_transfers(struct partners *partners)
{
    struct histogram *seen = NEW(struct histogram, SIZE_CLASSES);
    double larger = INFINITY;

    EACH (message, &partners->exchange.messages)
        if (is_matched(message) && message->received.call <= message->sent.time &&
            message->sent.time <= message->received.time)
            histogram_add(&seen[size_class(message->bytes)],
                          message->received.time - message->sent.time);
    for (int i = SIZE_CLASSES; i-- > 0;) {
        double usual = histogram_percentile(&seen[i], 90);
        partners->transfers[i] = larger = isnan(usual) ? larger : usual;
        histogram_free(&seen[i]);
    }
    free(seen);
}

int partners_read(struct partners *partners, struct trace *trace, bool lower)
{
    *partners = (struct partners){
        .trace = trace, .lower = lower, .stacks = NEW(struct team_stack, trace->threads.count)};
    int error = exchange_read(&partners->exchange, trace);

    partners->sends = NEW(struct gate, partners->exchange.messages.count);
    partners->posts = NEW(struct gate, partners->exchange.messages.count);
    partners->collectives = NEW(struct gate, partners->exchange.collectives.count);
    partners->polling_waits = waits_by_polls(&partners->exchange, trace);
    measure_transfers(partners);
    return error;
}

void partners_free(struct partners *partners)
{
    for (size_t i = 0; i < partners->teams.capacity; i++)
        if (partners->teams.entries[i].used)
            free((void *)partners->teams.entries[i].value);
    for (size_t i = 0; i < partners->trace->threads.count; i++) {
        free(partners->stacks[i].levels.items);
        free(partners->polling_waits[i].items);
    }
    free(partners->polling_waits);
    tare_map_free(&partners->teams);
    tare_map_free(&partners->spans);
    exchange_free(&partners->exchange);
    free(partners->sends);
    free(partners->posts);
    free(partners->collectives);
    free(partners->stacks);
    free(partners->roles.items);
}

static void arrive(struct gate *gate, double measured, double moved)
{
    gate->measured = measured;
    gate->moved = gate->arrivals++ ? greatest(gate->moved, moved) : moved;
}

static uint64_t scoped(const struct partners *partners, uint32_t thread, uint32_t number)
{
    return (uint64_t)partners->trace->threads.items[thread].process << 32 | number;
}

static struct gate *team_gate(struct partners *partners, uint32_t thread, uint64_t team,
                              uint32_t ordinal)
{
    uint64_t *entry = map_at(&partners->teams, team, scoped(partners, thread, ordinal));

    *entry = *entry ? *entry : (uintptr_t)NEW(struct gate, 1);
    return (struct gate *)*entry;
}

static struct gate pass_team_gate(struct partners *partners, uint32_t thread,
                                  struct openmp_member member, uint32_t ordinal)
{
    struct gate *gate = team_gate(partners, thread, member.team, ordinal), passed = *gate;

    if (++gate->departures >= member.size) {
        free(gate);
        tare_map_remove(&partners->teams, member.team, scoped(partners, thread, ordinal));
    }
    return passed;
}

static bool waits_for_receive(const struct message *message)
{
    return !(message->flags & SEND_BUFFERED) &&
           (message->flags & SEND_SYNCHRONOUS || message->bytes >= WAITS_BYTES ||
            (message->bytes >= MAY_WAIT_BYTES && message->posted.time > message->send_done.call));
}

/* The gate that this event has passed, if any. */
static struct gate gate_before(struct partners *partners, const struct trace_event *event,
                               struct record_role role)
{
    const struct exchange *exchange = &partners->exchange;
    const struct team_stack *stack = &partners->stacks[event->thread];
    const struct team_level *level =
        event->depth < stack->levels.count ? &stack->levels.items[event->depth] : NULL;
    struct openmp_member member;

    if (role.kind == ROLE_RECEIVED || role.kind == ROLE_PROBED)
        return partners->sends[role.index];
    if (role.kind == ROLE_SEND_DONE && waits_for_receive(&exchange->messages.items[role.index]))
        return partners->posts[role.index];
    if (role.kind == ROLE_DONE) {
        const struct member *done = &exchange->members.items[role.index];
        if (member_takes(&exchange->collectives.items[done->collective], done))
            return partners->collectives[done->collective];
    }
    if (event->type == TRACE_END && level && level->is_barrier)
        return pass_team_gate(partners, event->thread, level->place.member, level->place.ordinal);
    if (event->type == OPENMP_MEMBER && PAYLOAD(event, &member))
        return pass_team_gate(partners, event->thread, member, FORK);
    return (struct gate){0};
}

/* Reused ids pair by their order, so that is kept. */
static void keep_span_order(struct partners *partners, const struct trace_event *event,
                            struct hold *hold)
{
    for (int i = 0; i < 2; i++) {
        const uint64_t *earlier =
            tare_map_find(&partners->spans,
                          scoped(partners, event->thread, i ? CREATION : event->name), event->id);
        if (earlier)
            hold->floor = greatest(hold->floor, (double)*earlier);
    }
}

/* The moment comes as long after its last partner as it did. For the upper bound, a message that
 * came earlier may also have been under way all that time. */
struct hold partners_hold(struct partners *partners, const struct lane *lane,
                          const moment_events *events)
{
    struct hold hold = NO_HOLD;
    double now = (double)events->items->time, last = lane->measured, moved = -INFINITY;

    partners->roles.count = 0;
    EACH (event, events) {
        struct record_role role = {0};
        if (TRACE_TYPE(event->type) & MESSAGE_TYPES)
            *PUSH(&partners->roles) = role = exchange_next_role(&partners->exchange, event);
        if (event->type == TRACE_SPAN_BEGIN || event->type == TRACE_SPAN_END)
            keep_span_order(partners, event, &hold);
        struct gate gate = gate_before(partners, event, role);
        if (!gate.arrivals)
            continue;
        last = greatest(last, gate.measured);
        moved = greatest(moved, gate.moved);
        if (role.kind == ROLE_RECEIVED && !partners->lower)
            hold_behind(&hold, gate.measured, gate.moved,
                        greatest(0, now - gate.measured -
                                        partners->transfers[size_class(
                                            partners->exchange.messages.items[role.index].bytes)]));
    }
    if (moved > -INFINITY)
        hold_meeting(&hold, lane, last, moved);
    return hold;
}

double partners_polls_waited(const struct partners *partners, uint32_t thread, double begin,
                             double end)
{
    return (double)polls_between(&partners->polling_waits[thread], (int64_t)begin, (int64_t)end);
}

bool partners_only_idled(const struct partners *partners, const moment_events *events)
{
    bool idled = false;

    EACH (event, events) {
        if (event->type == OPENMP_MEMBER)
            return false;
        const struct trace_name *name =
            event->type == TRACE_END ? &partners->trace->names.items[event->name] : NULL;
        idled |= name && name->kind == KIND_OMP && strcmp(name->text, OPENMP_IDLE) == 0;
        if (event->type == TRACE_BEGIN)
            idled = false;
    }
    return idled;
}

static void note_mpi(struct partners *partners, struct record_role role, double measured,
                     double moved)
{
    const struct exchange *exchange = &partners->exchange;

    if (role.kind == ROLE_SENT || role.kind == ROLE_POSTED)
        arrive(&(role.kind == ROLE_SENT ? partners->sends : partners->posts)[role.index], measured,
               moved);
    if (role.kind != ROLE_STARTED)
        return;
    const struct member *member = &exchange->members.items[role.index];
    if (member_gives(&exchange->collectives.items[member->collective], member))
        arrive(&partners->collectives[member->collective], measured, moved);
}

static void note_openmp(struct partners *partners, const struct trace_event *event, double moved)
{
    struct team_stack *stack = &partners->stacks[event->thread];
    struct team_level *top =
        stack->levels.count ? &stack->levels.items[stack->levels.count - 1] : NULL;
    uint64_t id;

    if (event->type == TRACE_BEGIN) {
        const struct trace_name *name = &partners->trace->names.items[event->name];
        struct team_level level = {.place.member =
                                       top ? top->place.member : (struct openmp_member){0}};
        level.is_barrier = level.place.member.size && name->kind == KIND_OMP_SYNC &&
                           openmp_name_is(name->text, OPENMP_BARRIER);
        *PUSH(&stack->levels) = level;
    } else if (event->type == TRACE_END) {
        stack->levels.count--;
    } else if (event->type == OPENMP_MEMBER && top) {
        (void)PAYLOAD(event, &top->place.member);
    } else if (event->type == OPENMP_ARRIVAL && top) {
        (void)PAYLOAD(event, &top->place);
    } else if (event->type == OPENMP_FORK && PAYLOAD(event, &id)) {
        arrive(team_gate(partners, event->thread, id, FORK), (double)event->time, moved);
    } else if (event->type == OPENMP_CREATION && PAYLOAD(event, &id)) {
        *map_at(&partners->spans, scoped(partners, event->thread, CREATION), id) = llround(moved);
    }
}

static void note_span(struct partners *partners, const struct trace_event *event, double moved)
{
    uint64_t key = scoped(partners, event->thread, event->name);
    bool is_task = partners->trace->names.items[event->name].kind == KIND_OMP_TASK;

    if (is_task)
        tare_map_remove(&partners->spans, scoped(partners, event->thread, CREATION), event->id);
    if (is_task && event->type == TRACE_SPAN_END)
        tare_map_remove(&partners->spans, key, event->id); /* a task's id is never used again */
    else
        *map_at(&partners->spans, key, event->id) = llround(moved);
}

void partners_note(struct partners *partners, const moment_events *events, double moved)
{
    double measured = (double)events->items->time;
    uint32_t thread = events->items->thread;
    const struct team_stack *stack = &partners->stacks[thread];

    EACH (role, &partners->roles)
        note_mpi(partners, *role, measured, moved);
    EACH (event, events)
        (event->type == TRACE_SPAN_BEGIN || event->type == TRACE_SPAN_END
             ? note_span
             : note_openmp)(partners, event, moved);
    /* It also arrives again after each task that it runs inside the barrier. */
    const struct team_level *top =
        stack->levels.count ? &stack->levels.items[stack->levels.count - 1] : NULL;
    if (top && top->is_barrier)
        arrive(team_gate(partners, thread, top->place.member.team, top->place.ordinal), measured,
               moved);
}
