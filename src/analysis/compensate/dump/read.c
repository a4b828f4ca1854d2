#include <errno.h>
#include <string.h>

#include "analysis/compensate/dump/dump.h"
#include "analysis/compensate/dump/fields.h"
#include "base/log.h"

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

struct reading {
    struct dump *dump;
    struct lines lines;
    char *fields[FIELDS_MAX];
    int count;
    uint32_t last_container;
    ARRAY(uint32_t) successors; /* by label */
    char key[2 * LINE_LIMIT];
};

#define MALFORMED(reading, ...)                                                                    \
    line_error((reading)->lines.path, (reading)->lines.number, __VA_ARGS__)

static uint32_t intern(struct tare_names *names, const char *text)
{
    int number = tare_names_add(names, text);

    if (number < 0)
        out_of_memory();
    return number + 1;
}

static enum call call_named(const char *name)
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
    char word[32];

    name += name[0] == 'P';
    if (strncasecmp(name, "MPI_", strlen("MPI_")) != 0)
        return CALL_LOCAL;
    snprintf(word, sizeof word, " %.24s ", name + strlen("MPI_"));
    for (enum call call = CALL_SEND; call < COUNT_OF(names); call++)
        if (strcasestr(names[call], word) && !strchr(name, ' '))
            return call;
    return CALL_LOCAL;
}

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

static int read_times(struct reading *reading, double times[2])
{
    for (int i = START; i <= END; i++)
        if (!parse_real(reading->fields[START_TIME + i], &times[i]))
            return MALFORMED(reading, "its %s, \"%.40s\", is not a number such as 1.25",
                             i ? "end" : "start", reading->fields[START_TIME + i]);
    return 0;
}

/* A name may hold commas. Only an MPI call has a mark after it. */
static int read_label(struct reading *reading, struct state *state)
{
    struct dump *dump = reading->dump;
    char **fields = reading->fields;
    bool marked = reading->count > NAME + 1 &&
                  strncasecmp(fields[NAME] + (fields[NAME][0] == 'P'), "MPI_", strlen("MPI_")) == 0;
    char *name = stpcpy(join(reading->key, (char *[]){fields[TYPE], fields[DEPTH]}, 2, "\n"), "\n");
    double depth;

    if (marked && *fields[NAME + 1] && !parse_whole(fields[NAME + 1], &state->mark))
        return MALFORMED(reading, "its mark, \"%.40s\", is not a whole number", fields[NAME + 1]);
    int parts = 1;
    while (!marked && NAME + parts < reading->count && *fields[NAME + parts])
        parts++;
    join(name, fields + NAME, parts, ", ");
    /* Programs repeat themselves, so what followed the last label before is tried first. */
    uint32_t *successor =
        AT(&reading->successors, dump->states.items[dump->states.count - 1].label);
    if (!*successor || strcmp(reading->key, dump->label_texts.texts.items[*successor - 1]) != 0)
        *successor = intern(&dump->label_texts, reading->key);
    state->label = *successor;
    if (state->label < dump->labels.count)
        return 0;
    if (!parse_real(fields[DEPTH], &depth) || depth < 0 || depth > INT32_MAX)
        return MALFORMED(reading, "its depth, \"%.40s\", is not a number such as 0 or 1",
                         fields[DEPTH]);
    uint32_t type = intern(&dump->words, fields[TYPE]);
    *AT(&dump->labels, state->label) = (struct label){
        call_named(name), intern(&dump->words, name), (int)depth, dump->words.texts.items[type - 1],
        text_of(", %d.000000000000000, %s", (int)depth, name)};
    return 0;
}

static int read_state(struct reading *reading)
{
    struct dump *dump = reading->dump;
    struct state state = {.moved = {NAN, NAN}, .line = reading->lines.number, .mark = -1};
    const char *name = reading->fields[CONTAINER];

    if (reading->count < NAME)
        return MALFORMED(reading,
                         "a State has container, type, start, end, duration, depth and name");
    if (reading->count == NAME)
        return MALFORMED(reading, "the State has no name");
    if (read_times(reading, state.times) || read_label(reading, &state))
        return -EINVAL;
    if (state.times[END] < state.times[START])
        return MALFORMED(reading, "the State ends before it starts");
    if (!reading->last_container ||
        strcmp(name, container_name(dump, reading->last_container)) != 0)
        reading->last_container = container_named(dump, name);

    struct container *container = &dump->containers.items[reading->last_container];
    struct state *previous = &dump->states.items[container->last];
    container->unsorted |=
        container->last &&
        (state.times[START] < previous->times[START] ||
         (state.times[START] == previous->times[START] && state.times[END] > previous->times[END]));
    *(container->last ? &previous->next : &container->first) = dump->states.count;
    container->last = dump->states.count;
    *PUSH(&dump->states) = state;
    return 0;
}

/* The old layout ends in a mark and a size. Today's has the link's key, and then a size and a mark
 * if it was dumped with -u. */
static int read_link_rest(struct reading *reading, struct link *link)
{
    char **rest = reading->fields + LINK_REST;
    int count = reading->count - LINK_REST;
    int64_t bytes = 0;

    if (count == 2 && !parse_whole(rest[0], &link->mark))
        link->mark = -1;
    if (count > 2 && !parse_whole(rest[2], &link->mark) && !parse_whole(rest[0], &link->mark))
        return MALFORMED(reading, "its mark, \"%.40s\", is not a whole number", rest[2]);
    if (count >= 2 && !parse_whole(rest[1], &bytes))
        return MALFORMED(reading, "its size, \"%.40s\", is not a whole number", rest[1]);
    if (count < 2)
        return MALFORMED(reading, "the Link has no size; write the trace with `pj_dump -u`");
    link->bytes = bytes;
    return 0;
}

static int read_link(struct reading *reading)
{
    struct dump *dump = reading->dump;
    char **fields = reading->fields;
    struct link link = {.line = reading->lines.number};

    if (reading->count < LINK_REST)
        return MALFORMED(reading, "a Link has container, type, start, end, duration, kind, sender, "
                                  "receiver, mark and size");
    if (read_times(reading, link.times) || read_link_rest(reading, &link))
        return -EINVAL;
    link.kind = !strcasecmp(fields[KIND], "PTP")   ? CALL_SEND
                : !strcasecmp(fields[KIND], "1TN") ? CALL_SCATTER
                : !strcasecmp(fields[KIND], "NT1") ? CALL_GATHER
                                                   : CALL_LOCAL;
    if (!link.kind)
        return MALFORMED(reading, "its kind, \"%.40s\", is not PTP, 1TN or NT1", fields[KIND]);
    link.from = container_named(dump, fields[FROM]);
    link.to = container_named(dump, fields[TO]);
    join(reading->key, fields + CONTAINER, 2, ", ");
    link.label = intern(&dump->link_labels, reading->key);
    *PUSH(&dump->links) = link;
    return 0;
}

static bool starts_with_word(const char *line, const char *word)
{
    size_t length = strlen(word);

    while (*line == ' ' || *line == '\t' || *line == '"')
        line++;
    return (*line | ' ') == *word && strncasecmp(line, word, length) == 0 &&
           strchr(",;\t \"", line[length]);
}

/* A State whose first word is damaged must not pass for a line that is only copied. */
static int keep_other(struct reading *reading, char *line)
{
    char **fields = reading->fields;
    double time;

    *PUSH(&reading->dump->other_lines) = text_of("%s", line);
    if (starts_with_word(line, "container") || starts_with_word(line, "variable") ||
        starts_with_word(line, "event") || split_fields(line, fields) <= NAME ||
        !parse_real(fields[START_TIME], &time) || !parse_real(fields[END_TIME], &time) ||
        !parse_real(fields[DURATION], &time))
        return 0;
    return MALFORMED(reading, "it has the times of a record, but \"%.40s\" is not State or Link",
                     fields[0]);
}

static int read_line(struct reading *reading, char *line)
{
    struct dump *dump = reading->dump;
    bool state = starts_with_word(line, "state");

    if (!state && !starts_with_word(line, "link"))
        return keep_other(reading, line);
    reading->count = split_fields(line, reading->fields);
    if (reading->count > END_TIME && (*reading->fields[START_TIME] | ' ') == 's' &&
        strncasecmp(reading->fields[START_TIME], "start", strlen("start")) == 0) {
        join(reading->key, reading->fields, reading->count, ", "); /* a header */
        *PUSH(&dump->other_lines) = text_of("%s", reading->key);
        return 0;
    }
    return state ? read_state(reading) : read_link(reading);
}

int dump_read(struct dump *dump, FILE *file)
{
    struct reading *reading = NEW(struct reading, 1);
    char *line;
    int result;

    reading->dump = dump;
    reading->lines.file = file;
    reading->lines.path = dump->path;
    AT(&dump->states, 0);
    AT(&dump->links, 0);
    AT(&dump->dependencies, 0);
    AT(&dump->members, 0);
    AT(&dump->containers, 0);
    while ((result = lines_next(&reading->lines, &line)) > 0 &&
           !(result = read_line(reading, line)))
        continue;
    free(reading->successors.items);
    free(reading);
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
