/* Reads the lines of pj_dump's text into a struct dump. */
#include <errno.h>
#include <string.h>

#include "analysis/compensate/dump/dump.h"
#include "analysis/compensate/dump/fields.h"
#include "base/log.h"

/* The places of fields. From the sixth on, those of a Link differ from those of a State. */
enum {
    CONTAINER = 1,
    TYPE,
    START_TIME,
    END_TIME,
    DURATION,
    DEPTH,
    NAME,
    KIND = DEPTH,
    FROM,
    TO,
    LINK_REST
};

struct dump_reader {
    struct dump *dump;
    struct text_reader lines;
    char *fields[FIELDS_MAX];
    int field_count;
    uint32_t last_container;
    ARRAY(uint32_t) successors; /* by label: the one that came after it the last time */
    char key[2 * LINE_LIMIT];   /* for joining fields */
};

#define MALFORMED(reader, ...) line_error((reader)->lines.path, (reader)->lines.number, __VA_ARGS__)

/* Its index, from 1. */
static uint32_t intern(struct tare_names *names, const char *text)
{
    return number_of_text(names, text) + 1;
}

static enum call_class call_named(const char *name)
{
    static const char *const names[] = {
        [CALL_SEND] = " send rsend ",
        [CALL_SSEND] = " ssend ",
        [CALL_BSEND] = " bsend ibsend ",
        [CALL_ISEND] = " isend irsend ",
        [CALL_ISSEND] = " issend ",
        [CALL_SENDRECV] = " sendrecv sendrecv_replace ",
        [CALL_RECV] = " recv mrecv ",
        [CALL_IRECV] = " irecv imrecv ",
        [CALL_WAIT] = " wait waitall waitany waitsome test testall testany testsome ",
        [CALL_SCATTER] = " scatter scatterv ",
        [CALL_GATHER] = " gather gatherv ",
        [CALL_COLLECTIVE] =
            (" barrier bcast reduce allreduce allgather allgatherv alltoall "
             "alltoallv alltoallw reduce_scatter reduce_scatter_block scan exscan ")};
    const char *operation = after_mpi_prefix(name);

    if (!operation || strchr(operation, ' '))
        return CALL_LOCAL;
    OWNED *word = text_of(" %s ", operation);
    for (enum call_class call = CALL_SEND; call < COUNT_OF(names); call++)
        if (strcasestr(names[call], word))
            return call;
    return CALL_LOCAL;
}

/* Returns the end of the text. */
static char *join(char *text, char *const *fields, int count, const char *separator)
{
    *text = '\0';
    for (int i = 0; i < count; i++)
        text = stpcpy(stpcpy(text, i ? separator : ""), fields[i]);
    return text;
}

static uint32_t container_named(struct dump *dump, const char *name)
{
    uint32_t container = intern(&dump->container_names, name);

    AT(&dump->containers, container);
    return container;
}

static int read_times(struct dump_reader *reader, double times[2])
{
    for (int i = START; i <= END; i++)
        if (!parse_real(reader->fields[START_TIME + i], &times[i]))
            return MALFORMED(reader, "its %s, \"%.40s\", is not a number such as 1.25",
                             i == END ? "end" : "start", reader->fields[START_TIME + i]);
    return 0;
}

/* The label whose key is in `key`, which may be new. Programs repeat themselves, so the one that
 * followed the latest state's label before is tried first. */
static uint32_t find_label(struct dump_reader *reader)
{
    struct dump *dump = reader->dump;
    uint32_t *successor = AT(&reader->successors, STATE_AT(dump->states.count - 1)->label);

    if (!*successor || strcmp(reader->key, dump->label_texts.texts.items[*successor - 1]) != 0)
        *successor = intern(&dump->label_texts, reader->key);
    return *successor;
}

static int add_label(struct dump_reader *reader, uint32_t label, const char *name)
{
    struct dump *dump = reader->dump;
    double depth;

    if (!parse_real(reader->fields[DEPTH], &depth) || depth < 0 || depth > INT32_MAX)
        return MALFORMED(reader, "its depth, \"%.40s\", is not a number such as 0 or 1",
                         reader->fields[DEPTH]);
    uint32_t type = intern(&dump->words, reader->fields[TYPE]);
    uint32_t name_word = intern(&dump->words, name);
    *AT(&dump->labels, label) =
        (struct state_label){.call = call_named(name),
                             .name = name_word,
                             .depth = (int)depth,
                             .type = dump->words.texts.items[type - 1],
                             .tail = text_of(", %d.000000000000000, %s", (int)depth, name)};
    return 0;
}

/* A name may hold commas, and so take several fields. Only an MPI call has a mark after it. */
static int read_label_and_mark(struct dump_reader *reader, struct dump_state *state)
{
    char **fields = reader->fields;
    bool has_mark = reader->field_count > NAME + 1 && after_mpi_prefix(fields[NAME]);
    int name_fields = 1;

    if (has_mark && *fields[NAME + 1] && !parse_whole(fields[NAME + 1], &state->mark))
        return MALFORMED(reader, "its mark, \"%.40s\", is not a whole number", fields[NAME + 1]);
    while (!has_mark && NAME + name_fields < reader->field_count && *fields[NAME + name_fields])
        name_fields++;
    /* The key is the type, the depth and the name, each on a line. */
    char *name = stpcpy(reader->key, fields[TYPE]);
    *name++ = '\n';
    name = stpcpy(name, fields[DEPTH]);
    *name++ = '\n';
    join(name, fields + NAME, name_fields, ", ");
    state->label = find_label(reader);
    return state->label < reader->dump->labels.count ? 0 : add_label(reader, state->label, name);
}

/* States are in order by their start, and a parent is before its children. */
static bool is_out_of_order(const struct dump_state *previous, const struct dump_state *state)
{
    return state->times[START] < previous->times[START] ||
           (state->times[START] == previous->times[START] &&
            state->times[END] > previous->times[END]);
}

static int read_state(struct dump_reader *reader)
{
    struct dump *dump = reader->dump;
    struct dump_state state = {.moved = {NAN, NAN}, .line = reader->lines.number, .mark = -1};
    const char *name = reader->fields[CONTAINER];

    if (reader->field_count < NAME)
        return MALFORMED(reader,
                         "a State has container, type, start, end, duration, depth and name");
    if (reader->field_count == NAME)
        return MALFORMED(reader, "the State has no name");
    if (read_times(reader, state.times) || read_label_and_mark(reader, &state))
        return -EINVAL;
    if (state.times[END] < state.times[START])
        return MALFORMED(reader, "the State ends before it starts");
    if (!reader->last_container || strcmp(name, container_name(dump, reader->last_container)) != 0)
        reader->last_container = container_named(dump, name);

    struct container *container = &dump->containers.items[reader->last_container];
    if (container->last) {
        struct dump_state *previous = STATE_AT(container->last);
        container->unsorted |= is_out_of_order(previous, &state);
        previous->next = dump->states.count;
    } else {
        container->first = dump->states.count;
    }
    container->last = dump->states.count;
    *PUSH(&dump->states) = state;
    return 0;
}

/* A Link ends either in MARK, BYTES, as pj_compensate's input does, or in KEY, BYTES and maybe
 * MARK, as `pj_dump -u` writes it. A key need not be a number. */
static int read_link_rest(struct dump_reader *reader, struct dump_link *link)
{
    char **rest = reader->fields + LINK_REST;
    int count = reader->field_count - LINK_REST;
    int64_t bytes = 0;

    if (count == 2 && !parse_whole(rest[0], &link->mark))
        link->mark = -1;
    if (count > 2 && !parse_whole(rest[2], &link->mark) && !parse_whole(rest[0], &link->mark))
        return MALFORMED(reader, "its mark, \"%.40s\", is not a whole number", rest[2]);
    if (count >= 2 && !parse_whole(rest[1], &bytes))
        return MALFORMED(reader, "its size, \"%.40s\", is not a whole number", rest[1]);
    if (count < 2)
        return MALFORMED(reader, "the Link has no size; write the trace with `pj_dump -u`");
    link->bytes = bytes;
    return 0;
}

/* CALL_LOCAL if it is none. */
static enum call_class link_kind_named(const char *name)
{
    if (strcasecmp(name, "PTP") == 0)
        return CALL_SEND;
    if (strcasecmp(name, "1TN") == 0)
        return CALL_SCATTER;
    if (strcasecmp(name, "NT1") == 0)
        return CALL_GATHER;
    return CALL_LOCAL;
}

static int read_link(struct dump_reader *reader)
{
    struct dump *dump = reader->dump;
    char **fields = reader->fields;
    struct dump_link link = {.line = reader->lines.number};

    if (reader->field_count < LINK_REST)
        return MALFORMED(reader, "a Link has container, type, start, end, duration, kind, sender, "
                                 "receiver, mark and size");
    if (read_times(reader, link.times) || read_link_rest(reader, &link))
        return -EINVAL;
    link.kind = link_kind_named(fields[KIND]);
    if (link.kind == CALL_LOCAL)
        return MALFORMED(reader, "its kind, \"%.40s\", is not PTP, 1TN or NT1", fields[KIND]);
    link.from = container_named(dump, fields[FROM]);
    link.to = container_named(dump, fields[TO]);
    join(reader->key, fields + CONTAINER, 2, ", ");
    link.label = intern(&dump->link_labels, reader->key);
    *PUSH(&dump->links) = link;
    return 0;
}

/* In any letter case; `word` is in lower case. Most texts differ in their first letter, so
 * comparing that saves the call. */
static bool starts_with(const char *text, const char *word)
{
    return (*text | ('a' - 'A')) == *word && strncasecmp(text, word, strlen(word)) == 0;
}

static bool starts_with_word(const char *line, const char *word)
{
    while (*line == ' ' || *line == '\t' || *line == '"')
        line++;
    return starts_with(line, word) && strchr(",;\t \"", line[strlen(word)]);
}

/* A State whose first word is damaged must not pass for a line that is only copied. */
static int keep_other(struct dump_reader *reader, char *line)
{
    char **fields = reader->fields;
    double time;

    *PUSH(&reader->dump->other_lines) = text_of("%s", line);
    if (starts_with_word(line, "container") || starts_with_word(line, "variable") ||
        starts_with_word(line, "event") || split_fields(line, fields) <= NAME ||
        !parse_real(fields[START_TIME], &time) || !parse_real(fields[END_TIME], &time) ||
        !parse_real(fields[DURATION], &time))
        return 0;
    return MALFORMED(reader, "it has the times of a record, but \"%.40s\" is not State or Link",
                     fields[0]);
}

static int read_line(struct dump_reader *reader, char *line)
{
    struct dump *dump = reader->dump;
    bool is_state = starts_with_word(line, "state");

    if (!is_state && !starts_with_word(line, "link"))
        return keep_other(reader, line);
    reader->field_count = split_fields(line, reader->fields);
    if (reader->field_count > END_TIME && starts_with(reader->fields[START_TIME], "start")) {
        join(reader->key, reader->fields, reader->field_count, ", "); /* a line of titles */
        *PUSH(&dump->other_lines) = text_of("%s", reader->key);
        return 0;
    }
    return is_state ? read_state(reader) : read_link(reader);
}

int dump_read(struct dump *dump, FILE *file)
{
    struct dump_reader *reader = NEW(struct dump_reader, 1);
    char *line;
    int result;

    reader->dump = dump;
    reader->lines.file = file;
    reader->lines.path = dump->path;
    /* Index 0 stands for none. */
    AT(&dump->states, 0);
    AT(&dump->links, 0);
    AT(&dump->dependencies, 0);
    AT(&dump->members, 0);
    AT(&dump->containers, 0);
    while ((result = lines_next(&reader->lines, &line)) > 0) {
        result = read_line(reader, line);
        if (result)
            break;
    }
    free(reader->successors.items);
    free(reader);
    if (!result && dump->states.count == 1) {
        tare_log("%s has no State lines; it should be the output of `pj_dump -u`", dump->path);
        return -EINVAL;
    }
    return result;
}

void dump_free(struct dump *dump)
{
    EACH (label, &dump->labels)
        free(label->tail);
    EACH (line, &dump->other_lines)
        free(*line);
    tare_names_free(&dump->container_names);
    tare_names_free(&dump->label_texts);
    tare_names_free(&dump->link_labels);
    tare_names_free(&dump->words);
    free(dump->copy_times.items);
    free(dump->containers.items);
    free(dump->labels.items);
    free(dump->states.items);
    free(dump->links.items);
    free(dump->dependencies.items);
    free(dump->members.items);
    free(dump->other_lines.items);
}
