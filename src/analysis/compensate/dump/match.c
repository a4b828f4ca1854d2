/* Finds the two states of each link, and the members of each collective. */
#include <errno.h>
#include <string.h>

#include "analysis/compensate/dump/dump.h"
#include "analysis/compensate/dump/fields.h"

typedef ARRAY(uint32_t) list;

/* One container's states, and the links at one of their ends. */
struct side {
    struct dump *dump;
    list states, links;
    struct tare_map marks; /* made when first needed: mark -> state */
};

#define STATE(index) (&dump->states.items[index])
#define LINK(index) (&dump->links.items[index])

static void add_dependency(struct dump *dump, uint32_t state, enum dependency_kind kind,
                           uint32_t index)
{
    *PUSH(&dump->dependencies) = (struct dependency){STATE(state)->dependencies, kind, index};
    STATE(state)->dependencies = dump->dependencies.count - 1;
}

static int by_start(const void *left, const void *right, void *context)
{
    const struct dump *dump = context;
    const struct state *a = STATE(*(const uint32_t *)left), *b = STATE(*(const uint32_t *)right);
    int depths = COMPARE(dump->labels.items[a->label].depth, dump->labels.items[b->label].depth);

    return a->times[START] != b->times[START] ? COMPARE(a->times[START], b->times[START])
           : depths                           ? depths
                                              : COMPARE(a->line, b->line);
}

static void sort_container(struct dump *dump, struct container *container)
{
    list states = {0};
    uint32_t *next = &container->first;

    for (uint32_t state = container->first; state; state = STATE(state)->next)
        *PUSH(&states) = state;
    if (states.items)
        qsort_r(states.items, states.count, sizeof *states.items, by_start, dump);
    EACH (state, &states) {
        *next = container->last = *state;
        next = &STATE(*state)->next;
    }
    *next = 0;
    free(states.items);
}

/* The place in the list of the last state that starts at `time` or before, or -1. */
static ptrdiff_t last_started(const struct side *side, double time)
{
    const struct dump *dump = side->dump;
    ptrdiff_t low = -1, high = side->states.count;

    while (high - low > 1) {
        ptrdiff_t middle = (low + high) / 2;
        *(STATE(side->states.items[middle])->times[START] <= time ? &low : &high) = middle;
    }
    return low;
}

/* A mark is its state's place among the sends, unless the states say otherwise. */
static uint32_t state_marked(struct side *side, int64_t mark)
{
    const struct dump *dump = side->dump;
    uint32_t placed = (uint64_t)mark < side->states.count ? side->states.items[mark] : 0;

    if (mark < 0 || (placed && STATE(placed)->mark == mark))
        return placed;
    if (!side->marks.count) {
        map_at(&side->marks, -1, 0);
        EACH (state, &side->states)
            *map_at(&side->marks, STATE(*state)->mark, 0) = *state;
    }
    const uint64_t *found = tare_map_find(&side->marks, mark, 0);
    return found ? *found : 0;
}

static bool holds(const struct state *state, double time)
{
    return state->times[START] <= time && time <= state->times[END];
}

static uint32_t sender_of(struct side *side, const struct link *link)
{
    const struct dump *dump = side->dump;
    uint32_t marked = state_marked(side, link->mark);

    if (marked && (link->kind == CALL_SEND || holds(STATE(marked), link->times[START])))
        return marked;
    ptrdiff_t place = last_started(side, link->times[START]);
    if (place >= 0 && holds(STATE(side->states.items[place]), link->times[START]))
        return side->states.items[place];
    return marked || (uint64_t)link->mark >= side->states.count ||
                   STATE(side->states.items[link->mark])->mark >= 0
               ? marked
               : side->states.items[link->mark];
}

static int no_partner(const struct dump *dump, uint32_t state, const char *missing)
{
    return line_error(
        dump->path, STATE(state)->line, "this %s has no partner: %s",
        dump->words.texts.items[dump->labels.items[STATE(state)->label].operation - 1], missing);
}

static void gather_states(struct side *side, uint32_t container, unsigned calls)
{
    const struct dump *dump = side->dump;

    side->states.count = 0;
    tare_map_free(&side->marks);
    for (uint32_t state = dump->containers.items[container].first; state;
         state = STATE(state)->next)
        if (calls >> call_of(dump, state) & 1)
            *PUSH(&side->states) = state;
}

/* So far, the only dependency of a send is that of its link. */
static int match_senders(struct side *side, uint32_t container, enum call kind)
{
    struct dump *dump = side->dump;

    gather_states(side, container,
                  kind == CALL_SEND ? (1 << CALL_RECV) - (1 << CALL_SEND) : 1 << kind);
    EACH (index, &side->links) {
        struct link *link = LINK(*index);
        link->send = sender_of(side, link);
        if (!link->send || (kind == CALL_SEND && STATE(link->send)->dependencies))
            return line_error(
                dump->path, link->line,
                "this Link has no partner: %s has no send with its mark or at its start%s",
                container_name(dump, link->from),
                link->send ? " that another Link has not taken" : "");
        add_dependency(dump, link->send, ON_SEND, *index);
    }
    if (kind != CALL_SEND)
        return 0;
    EACH (state, &side->states)
        if (!STATE(*state)->dependencies)
            return no_partner(dump, *state, "no Link starts there");
    for (uint32_t state = dump->containers.items[container].first; state;
         state = STATE(state)->next) {
        uint32_t send =
            call_of(dump, state) == CALL_WAIT ? state_marked(side, STATE(state)->mark) : 0;
        enum call call = send ? call_of(dump, send) : CALL_LOCAL;
        if (call >= CALL_BSEND && call <= CALL_ISSEND &&
            STATE(send)->times[END] <= STATE(state)->times[START])
            add_dependency(dump, state, ON_WAIT,
                           dump->dependencies.items[STATE(send)->dependencies].index);
    }
    return 0;
}

static int by_end(const void *left, const void *right, void *context)
{
    const struct dump *dump = context;
    const struct link *a = LINK(*(const uint32_t *)left), *b = LINK(*(const uint32_t *)right);

    return a->times[END] != b->times[END] ? COMPARE(a->times[END], b->times[END])
                                          : COMPARE(a->line, b->line);
}

static bool has_dependency(const struct dump *dump, uint32_t state, enum dependency_kind kind)
{
    for (uint32_t dependency = STATE(state)->dependencies; dependency;
         dependency = dump->dependencies.items[dependency].next)
        if (dump->dependencies.items[dependency].kind == kind)
            return true;
    return false;
}

static void receive_at(struct dump *dump, uint32_t link, uint32_t state, uint32_t post)
{
    LINK(link)->receive = state;
    LINK(link)->post = post;
    add_dependency(dump, state, ON_RECEIVE, link);
}

static bool is_blocking(enum call call)
{
    return call == CALL_RECV || call == CALL_SENDRECV;
}

/* The first state that has not ended before the link, and can take it. One that ends in an
 * MPI_Irecv is received by the next wait for a receive. Waits take their MPI_Irecv in order. */
static int match_by_time(struct side *side)
{
    struct dump *dump = side->dump;
    const uint32_t *states = side->states.items;
    size_t count = side->states.count, place = 0, wait = 0, post = 0;

    EACH (index, &side->links) {
        const struct link *link = LINK(*index);
        while (place < count && (STATE(states[place])->times[END] < link->times[END] ||
                                 (is_blocking(call_of(dump, states[place])) &&
                                  has_dependency(dump, states[place], ON_RECEIVE))))
            place++;
        if (place == count)
            return line_error(dump->path, link->line,
                              "this Link has no partner: %s has no receive at its end",
                              container_name(dump, link->to));
        uint32_t state = states[place], posted = state;
        if (call_of(dump, state) == CALL_IRECV) {
            while (wait < count &&
                   (wait <= place || call_of(dump, states[wait]) != CALL_WAIT ||
                    has_dependency(dump, states[wait], ON_WAIT) ||
                    (!strcasecmp(
                         dump->words.texts
                             .items[dump->labels.items[STATE(states[wait])->label].operation - 1],
                         "MPI_Wait") &&
                     STATE(states[wait])->dependencies)))
                wait++;
            state = wait < count ? states[wait] : state;
        } else if (call_of(dump, state) == CALL_WAIT) {
            while (post < place && call_of(dump, states[post]) != CALL_IRECV)
                post++;
            posted = post < place ? states[post++] : state;
        }
        receive_at(dump, *index, state, posted);
    }
    return 0;
}

/* Where there is one blocking call for each link, order is enough, and clocks do not matter. */
static int match_receivers(struct side *side, uint32_t container, enum call kind)
{
    struct dump *dump = side->dump;
    unsigned blocking = kind == CALL_SEND ? 1 << CALL_RECV | 1 << CALL_SENDRECV : 1 << kind;
    size_t kept = 0;

    if (side->links.items)
        qsort_r(side->links.items, side->links.count, sizeof(uint32_t), by_end, dump);
    gather_states(side, container, blocking);
    EACH (state, &side->states)
        if (kind == CALL_SEND || !has_dependency(dump, *state, ON_SEND))
            side->states.items[kept++] = *state;
    side->states.count = kept;
    if (kept == side->links.count) {
        for (size_t i = 0; i < kept; i++)
            receive_at(dump, side->links.items[i], side->states.items[i], side->states.items[i]);
        return 0;
    }
    if (kind == CALL_SEND)
        gather_states(side, container, blocking | 1 << CALL_IRECV | 1 << CALL_WAIT);
    int error = match_by_time(side);
    EACH (state, &side->states)
        if (!error && is_blocking(call_of(dump, *state)) &&
            !has_dependency(dump, *state, ON_RECEIVE))
            error = no_partner(dump, *state, "no Link ends there");
    return error;
}

/* Calls `match` for each container, with the links of this kind that start or end there. */
static int match_ends(struct dump *dump, enum call kind, int end,
                      int (*match)(struct side *side, uint32_t container, enum call kind))
{
    uint32_t *heads = NEW(uint32_t, dump->containers.count),
             *next = NEW(uint32_t, dump->links.count);
    struct side side = {.dump = dump};
    int error = 0;

    for (uint32_t link = dump->links.count - 1; link; link--) {
        uint32_t *head = &heads[end == START ? LINK(link)->from : LINK(link)->to];
        if (LINK(link)->kind == kind) {
            next[link] = *head;
            *head = link;
        }
    }
    for (uint32_t container = 1; !error && container < dump->containers.count; container++) {
        side.links.count = 0;
        for (uint32_t link = heads[container]; link; link = next[link])
            *PUSH(&side.links) = link;
        if (side.links.count || kind == CALL_SEND)
            error = match(&side, container, kind);
    }
    tare_map_free(&side.marks);
    free(side.states.items);
    free(side.links.items);
    free(heads);
    free(next);
    return error;
}

static int by_collective_and_start(const void *left, const void *right, void *dump)
{
    const struct member *a = left, *b = right;

    return a->collective != b->collective ? COMPARE(a->collective, b->collective)
                                          : by_start(&a->state, &b->state, dump);
}

/* The text names no communicator and no root. So the n-th calls of one name meet, and each depends
 * on those that had started when it ended. */
static void find_members(struct dump *dump)
{
    struct {
        list collectives;
        uint32_t container, calls;
    } *operations = NEW(__typeof__(*operations), dump->words.texts.count + 1);
    uint32_t collectives = 0;

    for (uint32_t container = 1; container < dump->containers.count; container++) {
        for (uint32_t state = dump->containers.items[container].first; state;
             state = STATE(state)->next) {
            if (call_of(dump, state) < CALL_SCATTER)
                continue;
            __auto_type operation = &operations[dump->labels.items[STATE(state)->label].operation];
            operation->calls = operation->container == container ? operation->calls + 1 : 0;
            operation->container = container;
            if (operation->calls == operation->collectives.count)
                *PUSH(&operation->collectives) = collectives++;
            *PUSH(&dump->members) =
                (struct member){.state = state,
                                .container = container,
                                .collective = *AT(&operation->collectives, operation->calls)};
        }
    }
    for (size_t i = 0; i <= dump->words.texts.count; i++)
        free(operations[i].collectives.items);
    free(operations);
}

static void connect_members(struct dump *dump)
{
    struct member *members = dump->members.items;

    qsort_r(members + 1, dump->members.count - 1, sizeof *members, by_collective_and_start, dump);
    for (uint32_t i = dump->members.count - 1, end = i + 1; i; i--) {
        if (i + 1 < end && members[i + 1].collective != members[i].collective)
            end = i + 1;
        members[i].needs = i;
        for (uint32_t high = end; high - members[i].needs > 1;) {
            uint32_t middle = (members[i].needs + high) / 2;
            *(STATE(members[middle].state)->times[START] <= STATE(members[i].state)->times[END]
                  ? &members[i].needs
                  : &high) = middle;
        }
        if (!STATE(members[i].state)->dependencies)
            add_dependency(dump, members[i].state, ON_MEMBER, i);
    }
}

int dump_match(struct dump *dump)
{
    static const enum call kinds[] = {CALL_SEND, CALL_SCATTER, CALL_GATHER};
    int error = 0;

    EACH (container, &dump->containers)
        if (container->unsorted)
            sort_container(dump, container);
    for (size_t i = 0; !error && i < COUNT_OF(kinds); i++)
        if (!(error = match_ends(dump, kinds[i], START, match_senders)))
            error = match_ends(dump, kinds[i], END, match_receivers);
    if (!error) {
        find_members(dump);
        connect_members(dump);
    }
    return error;
}
