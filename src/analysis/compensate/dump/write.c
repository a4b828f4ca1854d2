/* Writes pj_dump's text again with the moved times. The engine has moved only states. A link
 * takes the times of its two states, and any other time is interpolated between the points
 * around it. */
#include <assert.h>
#include <string.h>

#include "analysis/compensate/dump/dump.h"
#include "analysis/compensate/dump/fields.h"

struct time_pair {
    double measured, moved;
};

/* How the times of one container move. */
struct time_mapping {
    struct time_pair ends[2];       /* its first point and its last */
    ARRAY(struct time_pair) points; /* all of them, sorted; filled when they are first needed */
};

enum {
    WHOLE_RUN = 0 /* the index of the mapping for containers that have no states */
};

/* The places of fields in the lines of containers, variables and events. */
enum {
    OWNER_FIELD = 1,
    TIME_FIELD = 3, /* then come the end and the duration, but for an event */
    CONTAINER_NAME_FIELD = 6
};

struct dump_writer {
    const struct dump *dump;
    FILE *out;
    struct time_mapping *mappings; /* by container */
    char *end;                     /* of what is in `text` */
    char text[8 * LINE_LIMIT]; /* a line may join fields of several, and starts below LINE_LIMIT */
};

static void put(struct dump_writer *writer, const char *text)
{
    writer->end = stpcpy(writer->end, text);
}

static void put_field(struct dump_writer *writer, const char *text)
{
    writer->end = stpcpy(mempcpy(writer->end, ", ", 2), text);
}

static void put_time(struct dump_writer *writer, double time)
{
    writer->end = put_fixed(mempcpy(writer->end, ", ", 2), time);
}

static void put_number(struct dump_writer *writer, uint64_t number)
{
    writer->end = put_whole(mempcpy(writer->end, ", ", 2), number);
}

static void put_times(struct dump_writer *writer, double start, double end)
{
    put_time(writer, start);
    put_time(writer, end);
    put_time(writer, end - start);
}

static void flush(struct dump_writer *writer)
{
    fwrite(writer->text, 1, writer->end - writer->text, writer->out);
    writer->end = writer->text;
}

static void end_line(struct dump_writer *writer)
{
    *writer->end++ = '\n';
    if (writer->end - writer->text > LINE_LIMIT)
        flush(writer);
}

static int by_time(const void *left, const void *right)
{
    const struct time_pair *a = left, *b = right;

    return a->measured != b->measured ? COMPARE(a->measured, b->measured)
                                      : COMPARE(a->moved, b->moved);
}

static void add_points(const struct dump *dump, uint32_t container, struct time_mapping *mapping)
{
    for (uint32_t state = dump->containers.items[container].first; state;
         state = STATE_AT(state)->next)
        for (int end = START; end <= END; end++)
            *PUSH(&mapping->points) =
                (struct time_pair){STATE_AT(state)->times[end], STATE_AT(state)->moved[end]};
    SORT(&mapping->points, by_time);
}

static struct time_pair later_of(struct time_pair a, struct time_pair b)
{
    return (struct time_pair){greatest(a.measured, b.measured), greatest(a.moved, b.moved)};
}

static void find_ends(struct dump_writer *writer)
{
    const struct dump *dump = writer->dump;
    struct time_pair run_end = {-INFINITY, -INFINITY};
    double run_start = INFINITY;

    for (uint32_t i = 1; i < dump->containers.count; i++) {
        struct time_pair *ends = writer->mappings[i].ends;
        uint32_t first = dump->containers.items[i].first;
        if (!first)
            continue;
        ends[START] =
            (struct time_pair){STATE_AT(first)->times[START], STATE_AT(first)->moved[START]};
        ends[END] = ends[START];
        for (uint32_t state = first; state; state = STATE_AT(state)->next)
            ends[END] = later_of(ends[END], (struct time_pair){STATE_AT(state)->times[END],
                                                               STATE_AT(state)->moved[END]});
        run_start = least(run_start, ends[START].moved);
        run_end = later_of(run_end, ends[END]);
    }
    writer->mappings[WHOLE_RUN].ends[START] = (struct time_pair){run_start, run_start};
    writer->mappings[WHOLE_RUN].ends[END] = run_end;
}

/* Among the sorted pairs from `low` to `high`. An earlier time stays, and a later one moves as the
 * last does. */
static double interpolate(const struct time_pair *low, const struct time_pair *high, double time)
{
    if (time >= high->measured)
        return time - (high->measured - high->moved);
    if (time <= low->measured)
        return time;
    while (high - low > 1) {
        const struct time_pair *middle = low + (high - low) / 2;
        if (middle->measured <= time)
            low = middle;
        else
            high = middle;
    }
    double low_shift = low->measured - low->moved, high_shift = high->measured - high->moved;
    return time - (low_shift + (high_shift - low_shift) * (time - low->measured) /
                                   (high->measured - low->measured));
}

static double moved_time(struct dump_writer *writer, const char *container_text, double time)
{
    const struct dump *dump = writer->dump;
    int container = tare_names_find(&dump->container_names, container_text) + 1;

    if (container <= 0 || !dump->containers.items[container].first)
        container = WHOLE_RUN;
    struct time_mapping *mapping = &writer->mappings[container];
    const struct time_pair *ends = mapping->ends, *run = writer->mappings[WHOLE_RUN].ends;
    if (container != WHOLE_RUN && time > ends[START].measured && time < ends[END].measured) {
        if (!mapping->points.count)
            add_points(dump, container, mapping);
        return interpolate(mapping->points.items, mapping->points.items + mapping->points.count - 1,
                           time);
    }
    double moved = interpolate(&ends[START], &ends[END], time);
    if (time >= run[END].measured) /* no container outlasts the run */
        return least(moved, interpolate(&run[START], &run[END], time));
    return moved;
}

/* A line that is no State and no Link. Its times move if it is of a container, a variable or an
 * event. All else keeps its spelling, and so do times that stay. */
static void write_other(struct dump_writer *writer, const char *line)
{
    OWNED *copy = text_of("%s", line);
    char *fields[FIELDS_MAX];
    int count = split_fields(copy, fields);
    bool is_container = count > CONTAINER_NAME_FIELD && strcasecmp(fields[0], "Container") == 0;
    bool is_variable = count > CONTAINER_NAME_FIELD && strcasecmp(fields[0], "Variable") == 0;
    bool is_event = count > TIME_FIELD && strcasecmp(fields[0], "Event") == 0;
    double times[2];

    if (!(is_container || is_variable || is_event) ||
        !parse_real(fields[TIME_FIELD], &times[START]) ||
        !parse_real(fields[is_event ? TIME_FIELD : TIME_FIELD + 1], &times[END])) {
        put(writer, line);
        return;
    }
    const char *container = fields[is_container ? CONTAINER_NAME_FIELD : OWNER_FIELD];
    double start = moved_time(writer, container, times[START]);
    double end = moved_time(writer, container, times[END]);
    double new_times[] = {start, end, end - start};
    int time_fields = is_event ? 1 : COUNT_OF(new_times);
    bool has_moved = start != times[START] || end != times[END];

    put(writer, fields[0]);
    for (int i = 1; i < count; i++) {
        if (has_moved && i >= TIME_FIELD && i < TIME_FIELD + time_fields)
            put_time(writer, new_times[i - TIME_FIELD]);
        else
            put_field(writer, fields[i]);
    }
}

static void write_link(struct dump_writer *writer, const struct dump_link *link)
{
    static const char *const kinds[] = {
        [CALL_SEND] = "PTP", [CALL_SCATTER] = "1TN", [CALL_GATHER] = "NT1"};
    const struct dump *dump = writer->dump;

    assert(link->send && link->receive);
    put(writer, "Link");
    put_field(writer, dump->link_labels.texts.items[link->label - 1]);
    put_times(writer, STATE_AT(link->send)->moved[START], STATE_AT(link->receive)->moved[END]);
    put_field(writer, kinds[link->kind]);
    put_field(writer, container_name(dump, link->from));
    put_field(writer, container_name(dump, link->to));
    if (link->mark < 0)
        put_field(writer, "-1");
    else
        put_number(writer, link->mark);
    put_number(writer, link->bytes);
    end_line(writer);
}

/* With the links that it receives. */
static void write_state(struct dump_writer *writer, uint32_t container, uint32_t index)
{
    const struct dump *dump = writer->dump;
    const struct dump_state *state = STATE_AT(index);
    const struct state_label *label = label_of(dump, index);
    int64_t mark = state->mark;

    if (label->call == CALL_RECV) /* it gets the mark of its only link */
        mark = dump->links.items[dump->dependencies.items[state->dependencies].index].mark;
    put(writer, "State");
    put_field(writer, container_name(dump, container));
    put_field(writer, label->type);
    put_times(writer, state->moved[START], state->moved[END]);
    put(writer, label->tail);
    if (mark >= 0 && !call_is_collective(label->call))
        put_number(writer, mark);
    end_line(writer);
    EACH_DEPENDENCY (dependency, index)
        if (dependency->kind == ON_RECEIVE)
            write_link(writer, &dump->links.items[dependency->index]);
}

void dump_write(const struct dump *dump, FILE *out)
{
    struct dump_writer *writer = NEW(struct dump_writer, 1);

    writer->dump = dump;
    writer->out = out;
    writer->mappings = NEW(struct time_mapping, dump->containers.count);
    writer->end = writer->text;
    find_ends(writer);
    EACH (line, &dump->other_lines) {
        write_other(writer, *line);
        end_line(writer);
    }
    for (uint32_t container = 1; container < dump->containers.count; container++) {
        for (uint32_t state = dump->containers.items[container].first; state;
             state = STATE_AT(state)->next)
            write_state(writer, container, state);
        free(writer->mappings[container].points.items);
    }
    flush(writer);
    free(writer->mappings);
    free(writer);
}
