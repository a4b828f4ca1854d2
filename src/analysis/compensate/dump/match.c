/* Finds the sending and the receiving state of each link, and the members of each collective.
 * The result is the dependencies of each state. */
#include <assert.h>

#include <string.h>

#include "analysis/compensate/dump/dump.h"
#include "analysis/compensate/dump/fields.h"

typedef ARRAY(uint32_t) index_list;

/* The links that start in one container, or those that end there, and the states that may be
 * theirs. */
struct container_ends {
    struct dump *dump;
    index_list states, links;
    struct tare_map marks; /* mark -> state; filled when it is first needed */
};

#define LINK_AT(index) (&dump->links.items[index])

/* Sets of enum call_class, with a bit for each. */
enum {
    SENDS = 1 << CALL_SEND | 1 << CALL_SSEND | 1 << CALL_BSEND | 1 << CALL_ISEND |
            1 << CALL_ISSEND | 1 << CALL_SENDRECV,
    SENDS_WITH_WAIT = 1 << CALL_BSEND | 1 << CALL_ISEND | 1 << CALL_ISSEND, /* as MPI_Ibsend has */
    BLOCKING_RECEIVES = 1 << CALL_RECV | 1 << CALL_SENDRECV,
    RECEIVES = BLOCKING_RECEIVES | 1 << CALL_IRECV | 1 << CALL_WAIT
};

static bool is_one_of(const struct dump *dump, uint32_t state, unsigned calls)
{
    return calls >> call_of(dump, state) & 1;
}

static const char *name_of(const struct dump *dump, uint32_t state)
{
    return dump->words.texts.items[label_of(dump, state)->name - 1];
}

static void add_dependency(struct dump *dump, uint32_t state, enum dependency_kind kind,
                           uint32_t index)
{
    *PUSH(&dump->dependencies) = (struct dependency){STATE_AT(state)->dependencies, kind, index};
    STATE_AT(state)->dependencies = dump->dependencies.count - 1;
}

static int by_start(const void *left, const void *right, void *context)
{
    const struct dump *dump = context;
    const struct dump_state *a = STATE_AT(*(const uint32_t *)left),
                            *b = STATE_AT(*(const uint32_t *)right);

    if (a->times[START] != b->times[START])
        return COMPARE(a->times[START], b->times[START]);
    int order = COMPARE(dump->labels.items[a->label].depth, dump->labels.items[b->label].depth);
    return order ? order : COMPARE(a->line, b->line);
}

static void sort_container(struct dump *dump, struct container *container)
{
    index_list states = {0};
    uint32_t *next = &container->first;

    for (uint32_t state = container->first; state; state = STATE_AT(state)->next)
        *PUSH(&states) = state;
    if (states.items)
        qsort_r(states.items, states.count, sizeof *states.items, by_start, dump);
    EACH (state, &states) {
        *next = *state;
        container->last = *state;
        next = &STATE_AT(*state)->next;
    }
    *next = 0;
    free(states.items);
}

/* The place in the list of the last state that starts at `time` or before, or -1. */
static ptrdiff_t last_started(const struct container_ends *ends, double time)
{
    const struct dump *dump = ends->dump;
    ptrdiff_t low = -1, high = ends->states.count;

    while (high - low > 1) {
        ptrdiff_t middle = (low + high) / 2;
        if (STATE_AT(ends->states.items[middle])->times[START] <= time)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* 0 if there is none, as for -1. */
static uint32_t state_at_place(const struct container_ends *ends, int64_t place)
{
    return (uint64_t)place < ends->states.count ? ends->states.items[place] : 0;
}

/* The state that has this mark, or 0. Mostly a mark is the state's place among the sends, which
 * saves the map. */
static uint32_t state_marked(struct container_ends *ends, int64_t mark)
{
    const struct dump *dump = ends->dump;
    uint32_t placed = state_at_place(ends, mark);

    if (mark < 0 || (placed && STATE_AT(placed)->mark == mark))
        return placed;
    if (!ends->marks.count) {
        EACH (state, &ends->states)
            *map_at(&ends->marks, STATE_AT(*state)->mark, 0) = *state;
    }
    const uint64_t *found = tare_map_find(&ends->marks, mark, 0);
    return found ? *found : 0;
}

static bool contains(const struct dump_state *state, double time)
{
    return state->times[START] <= time && time <= state->times[END];
}

/* By the link's mark, or else by its time, or else by taking the mark for a place. 0 if none fits.
 */
static uint32_t sender_of(struct container_ends *ends, const struct dump_link *link)
{
    const struct dump *dump = ends->dump;
    uint32_t marked = state_marked(ends, link->mark);

    if (marked && (link->kind == CALL_SEND || contains(STATE_AT(marked), link->times[START])))
        return marked;
    uint32_t started = state_at_place(ends, last_started(ends, link->times[START]));
    if (started && contains(STATE_AT(started), link->times[START]))
        return started;
    if (marked)
        return marked;
    uint32_t placed = state_at_place(ends, link->mark);
    return placed && STATE_AT(placed)->mark < 0 ? placed : 0;
}

static int no_partner(const struct dump *dump, uint32_t state, const char *missing)
{
    return line_error(dump->path, STATE_AT(state)->line, "this %s has no partner: %s",
                      name_of(dump, state), missing);
}

static void select_states(struct container_ends *ends, uint32_t container, unsigned calls)
{
    const struct dump *dump = ends->dump;

    ends->states.count = 0;
    tare_map_free(&ends->marks);
    for (uint32_t state = dump->containers.items[container].first; state;
         state = STATE_AT(state)->next)
        if (is_one_of(dump, state, calls))
            *PUSH(&ends->states) = state;
}

/* A wait with a mark completes the send with that mark. The sends must have their links. */
static void match_waits(struct container_ends *ends, uint32_t container)
{
    struct dump *dump = ends->dump;

    for (uint32_t state = dump->containers.items[container].first; state;
         state = STATE_AT(state)->next) {
        if (call_of(dump, state) != CALL_WAIT)
            continue;
        uint32_t send = state_marked(ends, STATE_AT(state)->mark);
        if (!send || !is_one_of(dump, send, SENDS_WITH_WAIT) ||
            STATE_AT(send)->times[END] > STATE_AT(state)->times[START])
            continue;
        struct dependency on_link = dump->dependencies.items[STATE_AT(send)->dependencies];
        assert(on_link.kind == ON_SEND && !on_link.next);
        add_dependency(dump, state, ON_WAIT, on_link.index);
    }
}

/* Sends are matched before all else, so one that has a dependency has been taken by a link. */
static int match_senders(struct container_ends *ends, uint32_t container, enum call_class kind)
{
    struct dump *dump = ends->dump;

    select_states(ends, container, kind == CALL_SEND ? SENDS : 1 << kind);
    EACH (index, &ends->links) {
        struct dump_link *link = LINK_AT(*index);
        link->send = sender_of(ends, link);
        if (!link->send || (kind == CALL_SEND && STATE_AT(link->send)->dependencies))
            return line_error(
                dump->path, link->line,
                "this Link has no partner: %s has no send with its mark or at its start%s",
                container_name(dump, link->from),
                link->send ? " that another Link has not taken" : "");
        add_dependency(dump, link->send, ON_SEND, *index);
    }
    if (kind != CALL_SEND)
        return 0;
    EACH (state, &ends->states)
        if (!STATE_AT(*state)->dependencies)
            return no_partner(dump, *state, "no Link starts there");
    match_waits(ends, container);
    return 0;
}

static int by_end(const void *left, const void *right, void *context)
{
    const struct dump *dump = context;
    const struct dump_link *a = LINK_AT(*(const uint32_t *)left),
                           *b = LINK_AT(*(const uint32_t *)right);

    return a->times[END] != b->times[END] ? COMPARE(a->times[END], b->times[END])
                                          : COMPARE(a->line, b->line);
}

static bool has_dependency(const struct dump *dump, uint32_t state, enum dependency_kind kind)
{
    EACH_DEPENDENCY (dependency, state)
        if (dependency->kind == kind)
            return true;
    return false;
}

static void receive_at(struct dump *dump, uint32_t link, uint32_t state, uint32_t post)
{
    LINK_AT(link)->receive = state;
    LINK_AT(link)->post = post;
    add_dependency(dump, state, ON_RECEIVE, link);
}

/* A blocking receive takes only one link. */
static bool can_receive(const struct dump *dump, uint32_t state, const struct dump_link *link)
{
    if (STATE_AT(state)->times[END] < link->times[END])
        return false;
    return !is_one_of(dump, state, BLOCKING_RECEIVES) || !has_dependency(dump, state, ON_RECEIVE);
}

/* A wait for a send completes no MPI_Irecv, and MPI_Wait completes only one. */
static bool can_complete_receive(const struct dump *dump, uint32_t state)
{
    if (call_of(dump, state) != CALL_WAIT || has_dependency(dump, state, ON_WAIT))
        return false;
    const char *operation = after_mpi_prefix(name_of(dump, state));
    assert(operation);
    return strcasecmp(operation, "Wait") != 0 || !STATE_AT(state)->dependencies;
}

/* Each link goes to the first state that can receive it. If that is an MPI_Irecv, the next wait
 * completes it. If it is a wait, the earliest MPI_Irecv that is left has posted it. The links are
 * sorted by their end, so the three places only move forward. */
static int match_by_time(struct container_ends *ends)
{
    struct dump *dump = ends->dump;
    const uint32_t *states = ends->states.items;
    size_t count = ends->states.count, place = 0, wait = 0, post = 0;

    EACH (index, &ends->links) {
        const struct dump_link *link = LINK_AT(*index);
        while (place < count && !can_receive(dump, states[place], link))
            place++;
        if (place == count)
            return line_error(dump->path, link->line,
                              "this Link has no partner: %s has no receive at its end",
                              container_name(dump, link->to));
        uint32_t state = states[place], posted = state;
        if (call_of(dump, state) == CALL_IRECV) {
            while (wait < count && (wait <= place || !can_complete_receive(dump, states[wait])))
                wait++;
            if (wait < count)
                state = states[wait];
        } else if (call_of(dump, state) == CALL_WAIT) {
            while (post < place && call_of(dump, states[post]) != CALL_IRECV)
                post++;
            if (post < place)
                posted = states[post++];
        }
        receive_at(dump, *index, state, posted);
    }
    return 0;
}

/* Where there is one blocking call for each link, order is enough, and clocks do not matter. */
static int match_receivers(struct container_ends *ends, uint32_t container, enum call_class kind)
{
    struct dump *dump = ends->dump;

    size_t kept = 0;

    if (ends->links.items)
        qsort_r(ends->links.items, ends->links.count, sizeof(uint32_t), by_end, dump);
    select_states(ends, container, kind == CALL_SEND ? BLOCKING_RECEIVES : 1 << kind);
    /* The call of a scatter or a gather either sends or receives. */
    EACH (state, &ends->states)
        if (kind == CALL_SEND || !has_dependency(dump, *state, ON_SEND))
            ends->states.items[kept++] = *state;
    ends->states.count = kept;
    if (kept == ends->links.count) {
        for (size_t i = 0; i < kept; i++)
            receive_at(dump, ends->links.items[i], ends->states.items[i], ends->states.items[i]);
        return 0;
    }
    if (kind == CALL_SEND)
        select_states(ends, container, RECEIVES);
    int error = match_by_time(ends);
    if (error)
        return error;
    EACH (state, &ends->states)
        if (is_one_of(dump, *state, BLOCKING_RECEIVES) && !has_dependency(dump, *state, ON_RECEIVE))
            return no_partner(dump, *state, "no Link ends there");
    return 0;
}

/* Calls `match` for each container, with the links of this kind that start or end there. */
static int match_ends(struct dump *dump, enum call_class kind, int end,
                      int (*match)(struct container_ends *ends, uint32_t container,
                                   enum call_class kind))
{
    /* A list of links for each container, in the order of the file. */
    uint32_t *heads = NEW(uint32_t, dump->containers.count);
    uint32_t *next = NEW(uint32_t, dump->links.count);
    struct container_ends ends = {.dump = dump};
    int error = 0;

    for (uint32_t link = dump->links.count - 1; link; link--) {
        if (LINK_AT(link)->kind != kind)
            continue;
        uint32_t container = end == START ? LINK_AT(link)->from : LINK_AT(link)->to;
        next[link] = heads[container];
        heads[container] = link;
    }
    for (uint32_t container = 1; !error && container < dump->containers.count; container++) {
        ends.links.count = 0;
        for (uint32_t link = heads[container]; link; link = next[link])
            *PUSH(&ends.links) = link;
        if (ends.links.count || kind == CALL_SEND)
            error = match(&ends, container, kind);
    }
    tare_map_free(&ends.marks);
    free(ends.states.items);
    free(ends.links.items);
    free(heads);
    free(next);
    return error;
}

static int by_collective_and_start(const void *left, const void *right, void *dump)
{
    const struct collective_member *a = left, *b = right;

    return a->collective != b->collective ? COMPARE(a->collective, b->collective)
                                          : by_start(&a->state, &b->state, dump);
}

/* The calls with one name. */
struct named_collectives {
    index_list collectives;    /* the first, the second and so on */
    uint32_t container, place; /* of the latest call */
};

/* The text names no communicator and no root. So the n-th calls of one name in all containers are
 * taken to be one collective. */
static void find_members(struct dump *dump)
{
    size_t names = dump->words.texts.count + 1;
    struct named_collectives *by_name = NEW(struct named_collectives, names);
    uint32_t collectives = 0;

    for (uint32_t container = 1; container < dump->containers.count; container++) {
        for (uint32_t state = dump->containers.items[container].first; state;
             state = STATE_AT(state)->next) {
            if (!call_is_collective(call_of(dump, state)))
                continue;
            struct named_collectives *named = &by_name[label_of(dump, state)->name];
            named->place = named->container == container ? named->place + 1 : 0;
            named->container = container;
            if (named->place == named->collectives.count)
                *PUSH(&named->collectives) = collectives++;
            *PUSH(&dump->members) =
                (struct collective_member){.state = state,
                                           .container = container,
                                           .collective = *AT(&named->collectives, named->place)};
        }
    }
    for (size_t i = 0; i < names; i++)
        free(by_name[i].collectives.items);
    free(by_name);
}

/* The last member before `end` that had started when `member` ended. That may be itself. */
static uint32_t last_needed(const struct dump *dump, uint32_t member, uint32_t end)
{
    const struct collective_member *members = dump->members.items;
    double time = STATE_AT(members[member].state)->times[END];
    uint32_t low = member, high = end;

    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (STATE_AT(members[middle].state)->times[START] <= time)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Each member depends on those that had started when it ended, unless it has links. */
static void connect_members(struct dump *dump)
{
    struct collective_member *members = dump->members.items;
    uint32_t end = dump->members.count; /* of the members of the current collective */

    qsort_r(members + 1, dump->members.count - 1, sizeof *members, by_collective_and_start, dump);
    for (uint32_t i = dump->members.count - 1; i; i--) {
        if (i + 1 < end && members[i + 1].collective != members[i].collective)
            end = i + 1;
        members[i].needs = last_needed(dump, i, end);
        if (!STATE_AT(members[i].state)->dependencies)
            add_dependency(dump, members[i].state, ON_MEMBER, i);
    }
}

int dump_match(struct dump *dump)
{
    static const enum call_class kinds[] = {CALL_SEND, CALL_SCATTER, CALL_GATHER};

    EACH (container, &dump->containers)
        if (container->unsorted)
            sort_container(dump, container);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        int error = match_ends(dump, kinds[i], START, match_senders);
        if (!error)
            error = match_ends(dump, kinds[i], END, match_receivers);
        if (error)
            return error;
    }
    find_members(dump);
    connect_members(dump);
    return 0;
}
