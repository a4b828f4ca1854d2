#include <string.h>

#include "analysis/compensate/dump/dump.h"
#include "analysis/compensate/dump/fields.h"

/* Maps other times of a container: they move as its states' events around them do. */
struct knot {
    double measured, moved;
};

typedef ARRAY(struct knot) mapping;

struct writing {
    const struct dump *dump;
    FILE *out;
    mapping *mappings; /* by container; 0 is for those with no states, which follow the whole run */
    char *end;
    char text[8 * LINE_LIMIT];
};

#define STATE(index) (&dump->states.items[index])

static void put(struct writing *writing, const char *text)
{
    writing->end = stpcpy(writing->end, text);
}

static void put_field(struct writing *writing, const char *text)
{
    writing->end = stpcpy(mempcpy(writing->end, ", ", 2), text);
}

static void put_time(struct writing *writing, double time)
{
    writing->end = put_fixed(mempcpy(writing->end, ", ", 2), time);
}

static void put_number(struct writing *writing, uint64_t number)
{
    writing->end = put_whole(mempcpy(writing->end, ", ", 2), number);
}

static void put_times(struct writing *writing, double start, double end)
{
    put_time(writing, start);
    put_time(writing, end);
    put_time(writing, end - start);
}

static void flush(struct writing *writing)
{
    fwrite(writing->text, 1, writing->end - writing->text, writing->out);
    writing->end = writing->text;
}

static void end_line(struct writing *writing)
{
    *writing->end++ = '\n';
    if (writing->end - writing->text > LINE_LIMIT)
        flush(writing);
}

static int by_time(const void *left, const void *right)
{
    const struct knot *a = left, *b = right;

    return a->measured != b->measured ? COMPARE(a->measured, b->measured)
                                      : COMPARE(a->moved, b->moved);
}

static void add_points(const struct dump *dump, uint32_t container, mapping *points)
{
    for (uint32_t state = dump->containers.items[container].first; state;
         state = STATE(state)->next)
        for (int end = START; end <= END; end++)
            *PUSH(points) = (struct knot){STATE(state)->times[end], STATE(state)->moved[end]};
    SORT(points, by_time);
}

static void find_ends(struct writing *writing, struct knot (*ends)[2])
{
    const struct dump *dump = writing->dump;

    ends[0][START] = (struct knot){INFINITY, INFINITY};
    ends[0][END] = (struct knot){-INFINITY, -INFINITY};
    for (uint32_t i = 1; i < dump->containers.count; i++) {
        uint32_t first = dump->containers.items[i].first;
        if (!first)
            continue;
        ends[i][START] = ends[i][END] =
            (struct knot){STATE(first)->times[START], STATE(first)->moved[START]};
        for (uint32_t state = first; state; state = STATE(state)->next)
            ends[i][END] = (struct knot){greatest(ends[i][END].measured, STATE(state)->times[END]),
                                         greatest(ends[i][END].moved, STATE(state)->moved[END])};
        ends[0][START].measured = ends[0][START].moved =
            least(ends[0][START].moved, ends[i][START].moved);
        ends[0][END] = (struct knot){greatest(ends[0][END].measured, ends[i][END].measured),
                                     greatest(ends[0][END].moved, ends[i][END].moved)};
    }
}

static double interpolate(const struct knot *low, const struct knot *high, double time)
{
    if (time >= high->measured)
        return time - (high->measured - high->moved);
    if (time <= low->measured)
        return time;
    while (high - low > 1) {
        const struct knot *middle = low + (high - low) / 2;
        *(middle->measured <= time ? &low : &high) = middle;
    }
    double early = low->measured - low->moved, late = high->measured - high->moved;
    return time -
           (early + (late - early) * (time - low->measured) / (high->measured - low->measured));
}

static double moved_time(struct writing *writing, struct knot (*ends)[2], const char *name,
                         double time)
{
    const struct dump *dump = writing->dump;
    int container = tare_names_find(&dump->container_names, name) + 1;

    container = container > 0 && dump->containers.items[container].first ? container : 0;
    if (container && time > ends[container][START].measured &&
        time < ends[container][END].measured) {
        mapping *points = &writing->mappings[container];
        if (!points->count)
            add_points(dump, container, points);
        return interpolate(points->items, points->items + points->count - 1, time);
    }
    double moved = interpolate(ends[container], ends[container] + 1, time);
    /* No container outlasts the run. */
    return time >= ends[0][END].measured ? least(moved, interpolate(ends[0], ends[0] + 1, time))
                                         : moved;
}

static void write_other(struct writing *writing, struct knot (*ends)[2], const char *line)
{
    enum {
        OWNER = 1,
        START_TIME = 3,
        OWN_NAME = 6
    };
    OWNED *copy = text_of("%s", line);
    char *fields[FIELDS_MAX];
    int count = split_fields(copy, fields);
    bool is_container = count > OWN_NAME && !strcasecmp(fields[0], "Container"),
         is_event = count > START_TIME && !strcasecmp(fields[0], "Event");
    bool timed =
        is_container || is_event || (count > OWN_NAME && !strcasecmp(fields[0], "Variable"));
    double times[2];

    if (!timed || !parse_real(fields[START_TIME], &times[START]) ||
        !parse_real(fields[START_TIME + !is_event], &times[END]))
        return put(writing, line);
    const char *name = fields[is_container ? OWN_NAME : OWNER];
    double start = moved_time(writing, ends, name, times[START]),
           end = moved_time(writing, ends, name, times[END]);
    put(writing, fields[0]);
    for (int i = 1; i < count; i++) {
        if (i < START_TIME || i > START_TIME + 2 * !is_event ||
            (start == times[START] && end == times[END]))
            put_field(writing, fields[i]);
        else
            put_time(writing, (double[]){start, end, end - start}[i - START_TIME]);
    }
}

static void write_link(struct writing *writing, const struct link *link)
{
    const struct dump *dump = writing->dump;

    put(writing, "Link");
    put_field(writing, dump->link_labels.texts.items[link->label - 1]);
    put_times(writing, STATE(link->send)->moved[START], STATE(link->receive)->moved[END]);
    put_field(writing, link->kind == CALL_SEND      ? "PTP"
                       : link->kind == CALL_SCATTER ? "1TN"
                                                    : "NT1");
    put_field(writing, container_name(dump, link->from));
    put_field(writing, container_name(dump, link->to));
    if (link->mark < 0)
        put_field(writing, "-1");
    else
        put_number(writing, link->mark);
    put_number(writing, link->bytes);
    end_line(writing);
}

static void write_state(struct writing *writing, uint32_t container, const struct state *state)
{
    const struct dump *dump = writing->dump;
    const struct label *label = &dump->labels.items[state->label];
    int64_t mark = label->call == CALL_RECV
                       ? dump->links.items[dump->dependencies.items[state->dependencies].index].mark
                       : state->mark;

    put(writing, "State");
    put_field(writing, container_name(dump, container));
    put_field(writing, label->type);
    put_times(writing, state->moved[START], state->moved[END]);
    put(writing, label->tail);
    if (mark >= 0 && label->call < CALL_SCATTER)
        put_number(writing, mark);
    end_line(writing);
    for (uint32_t dependency = state->dependencies; dependency;
         dependency = dump->dependencies.items[dependency].next)
        if (dump->dependencies.items[dependency].kind == ON_RECEIVE)
            write_link(writing, &dump->links.items[dump->dependencies.items[dependency].index]);
}

void dump_write(const struct dump *dump, FILE *out)
{
    struct writing *writing = NEW(struct writing, 1);
    struct knot(*ends)[2] = must(calloc(dump->containers.count, sizeof *ends));

    writing->dump = dump;
    writing->out = out;
    writing->mappings = NEW(mapping, dump->containers.count);
    writing->end = writing->text;
    find_ends(writing, ends);
    EACH (line, &dump->other_lines) {
        write_other(writing, ends, *line);
        end_line(writing);
    }
    for (uint32_t container = 1; container < dump->containers.count; container++) {
        for (uint32_t state = dump->containers.items[container].first; state;
             state = STATE(state)->next)
            write_state(writing, container, STATE(state));
        free(writing->mappings[container].items);
    }
    flush(writing);
    free(writing->mappings);
    free(writing);
    free(ends);
}
