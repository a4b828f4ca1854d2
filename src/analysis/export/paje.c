/* Paje: regions are states, spans and messages are links, and counters are variables. */
#include <inttypes.h>
#include <string.h>

#include "analysis/export/export.h"
#include "analysis/output/text.h"

#define SECONDS "%" PRId64 ".%09d"
#define IN_SECONDS(ns) (ns) / 1000000000, (int)((ns) % 1000000000)

/* The events that the file defines. Each line starts with one of these numbers. */
enum {
    CONTAINER_TYPE,
    STATE_TYPE,
    EVENT_TYPE,
    VARIABLE_TYPE,
    LINK_TYPE,
    CREATE,
    DESTROY,
    PUSH_STATE,
    POP_STATE,
    NEW_EVENT,
    SET_VARIABLE,
    START_SPAN,
    START_MESSAGE,
    END_LINK
};

/* Each event's name, and then its fields. */
static const char *const definitions[] = {
    [CONTAINER_TYPE] = "DefineContainerType Alias Type Name",
    [STATE_TYPE] = "DefineStateType Alias Type Name",
    [EVENT_TYPE] = "DefineEventType Alias Type Name",
    [VARIABLE_TYPE] = "DefineVariableType Alias Type Name Color",
    [LINK_TYPE] = "DefineLinkType Alias Type StartContainerType EndContainerType Name",
    [CREATE] = "CreateContainer Time Alias Type Container Name",
    [DESTROY] = "DestroyContainer Time Type Name",
    [PUSH_STATE] = "PushState Time Type Container Value",
    [POP_STATE] = "PopState Time Type Container",
    [NEW_EVENT] = "NewEvent Time Type Container Value",
    [SET_VARIABLE] = "SetVariable Time Type Container Value",
    [START_SPAN] = "StartLink Time Type Container Value StartContainer Key",
    [START_MESSAGE] = "StartLink Time Type Container Value StartContainer Key Size",
    [END_LINK] = "EndLink Time Type Container Value EndContainer Key"};

/* Paje has no escapes, and pj_dump separates its fields by commas. */
static char *spell(const char *name)
{
    OWNED *text = text_printable(name, "\",#");

    return text_of("\"%s\"", *text ? text : " ");
}

/* So that a word can be put before the name, inside its quotes. */
static const char *after_quote(const char *spelled)
{
    return spelled + 1;
}

static const char *type_of_field(int event, const char *field)
{
    if (strcmp(field, "Time") == 0)
        return "date";
    if (strcmp(field, "Color") == 0)
        return "color";
    return event == SET_VARIABLE && strcmp(field, "Value") == 0 ? "double" : "string";
}

static void define(FILE *out, int number)
{
    OWNED *words = text_of("%s", definitions[number]);
    char *rest = words;

    fprintf(out, "%%EventDef Paje%s %d\n", strsep(&rest, " "), number);
    for (const char *field; (field = strsep(&rest, " "));)
        fprintf(out, "%% %s %s\n", field, type_of_field(number, field));
    fputs("%EndEventDef\n", out);
}

static int start(struct export *export)
{
    const struct trace *trace = export->trace;
    FILE *out = export->out;

    export->state = NEW(bool, export->name_count); /* which variables are defined */
    for (int i = 0; i < (int)COUNT_OF(definitions); i++)
        define(out, i);
    fprintf(out, "%d P 0 PROCESS\n", CONTAINER_TYPE);
    fprintf(out, "%d T P THREAD\n", CONTAINER_TYPE);
    fprintf(out, "%d S T STATE\n", STATE_TYPE);
    fprintf(out, "%d M T MARK\n", EVENT_TYPE);
    fprintf(out, "%d A 0 T T SPAN\n", LINK_TYPE);
    fprintf(out, "%d L 0 T T LINK\n", LINK_TYPE);
    for (size_t i = 0; i < export->table.counters.count; i++)
        fprintf(out, "%d c%zu T \"counter %s \"0.8 0.4 0.2\"\n", VARIABLE_TYPE, i,
                after_quote(export->counter_names[i]));
    EACH (process, &trace->processes) {
        OWNED *label = spell(process->label);
        fprintf(out, "%d 0 p%td P 0 %s\n", CREATE, process - trace->processes.items, label);
    }
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        OWNED *both =
            text_of("%s/%s", process_of_thread(trace, i)->label, trace->threads.items[i].label);
        OWNED *label = spell(both);
        fprintf(out, "%d 0 t%u T p%u %s\n", CREATE, i, trace->threads.items[i].process, label);
    }
    return 0;
}

static void put_variable(struct export *export, const struct item *item)
{
    bool *defined = (bool *)export->state + item->name;

    /* A type's name must differ from every other's, and a program may call its value "STATE". */
    if (!*defined)
        fprintf(export->out, "%d v%u P \"value %s \"0.2 0.4 0.8\"\n", VARIABLE_TYPE, item->name,
                after_quote(export->names[item->name]));
    *defined = true;
    fprintf(export->out, "%d " SECONDS " v%u p%u %.17Lg\n", SET_VARIABLE, IN_SECONDS(item->time),
            item->name, export->trace->threads.items[item->thread].process, item->value);
}

static void put(struct export *export, const struct item *item)
{
    const char *name = export->names[item->name];
    FILE *out = export->out;

    EACH (value, &item->counters)
        if (value->has_level)
            fprintf(out, "%d " SECONDS " c%u t%u %" PRId64 "\n", SET_VARIABLE,
                    IN_SECONDS(item->time), value->counter, item->thread, value->level);
    switch (item->type) {
    case ITEM_BEGIN:
        fprintf(out, "%d " SECONDS " S t%u %s\n", PUSH_STATE, IN_SECONDS(item->time), item->thread,
                name);
        break;
    case ITEM_END:
        fprintf(out, "%d " SECONDS " S t%u\n", POP_STATE, IN_SECONDS(item->time), item->thread);
        break;
    case ITEM_MARK:
        fprintf(out, "%d " SECONDS " M t%u %s\n", NEW_EVENT, IN_SECONDS(item->time), item->thread,
                name);
        break;
    case ITEM_SPAN_BEGIN:
    case ITEM_SPAN_END:
        fprintf(out, "%d " SECONDS " A 0 %s t%u s%" PRIu64 "\n",
                item->type == ITEM_SPAN_END ? END_LINK : START_SPAN, IN_SECONDS(item->time), name,
                item->end_thread, item->serial);
        break;
    case ITEM_SEND:
        fprintf(out, "%d " SECONDS " L 0 PTP t%u m%" PRIu64 " %" PRIu64 "\n", START_MESSAGE,
                IN_SECONDS(item->time), item->thread, item->arrow.message, item->arrow.bytes);
        break;
    case ITEM_RECEIVE:
        fprintf(out, "%d " SECONDS " L 0 PTP t%u m%" PRIu64 "\n", END_LINK, IN_SECONDS(item->time),
                item->thread, item->arrow.message);
        break;
    case ITEM_VALUE:
    case ITEM_SAMPLE:
        put_variable(export, item);
        break;
    case ITEM_MPI:
        break;
    }
}

static int finish(struct export *export)
{
    for (size_t i = 0; i < export->trace->processes.count; i++)
        fprintf(export->out, "%d " SECONDS " P p%zu\n", DESTROY, IN_SECONDS(export->end), i);
    free(export->state);
    return 0;
}

const struct format paje_format = {.name = "paje",
                                   .spell = spell,
                                   .start = start,
                                   .put = put,
                                   .finish = finish,
                                   .finite_only = true,
                                   .mpi = MESSAGES};
