/* Chrome's trace event JSON. Processes and threads get numbers from 1 in place of their ids,
 * since those recur across hosts. */
#include <float.h>
#include <inttypes.h>

#include "analysis/export/export.h"
#include "analysis/output/text.h"

#define MICROSECONDS "%" PRId64 ".%03d"
#define IN_MICROSECONDS(ns) (ns) / 1000, (int)((ns) % 1000)

enum {
    INT64_DIGITS = 20
};

/* Leaves the event's object open. `name` is a JSON string, with its quotes. */
static void put_head(const struct export *export, char phase, const char *category,
                     const char *name, uint32_t thread, int64_t time)
{
    fprintf(
        export->out,
        ",\n{\"ph\":\"%c\",\"cat\":\"%s\",\"name\":%s,\"pid\":%u,\"tid\":%u,\"ts\":" MICROSECONDS,
        phase, category, name, export->trace->threads.items[thread].process + 1, thread + 1,
        IN_MICROSECONDS(time));
}

static void put_label(const struct export *export, const char *key, uint32_t thread,
                      const char *label)
{
    OWNED *quoted = text_json(label);

    put_head(export, 'M', "__metadata", key, thread, 0);
    fprintf(export->out, ",\"args\":{\"name\":%s}}", quoted);
}

static int start(struct export *export)
{
    const struct trace *trace = export->trace;
    const struct trace_process *named = NULL;

    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"cat\":\"__metadata\","
          "\"name\":\"version\",\"pid\":1,\"tid\":1,\"ts\":0,\"args\":{\"name\":\"" PACKAGE_STRING
          "\"}}",
          export->out);
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        if (!export->subset.threads[i])
            continue;
        if (named != process_of_thread(trace, i)) {
            named = process_of_thread(trace, i);
            put_label(export, "\"process_name\"", i, named->label);
        }
        put_label(export, "\"thread_name\"", i, trace->threads.items[i].label);
    }
    return 0;
}

/* A counter's status is under its name with ":status" added, as in PAPI. */
static void put_rises(const struct export *export, const struct item *item, const char *separator)
{
    EACH (value, &item->counters) {
        const char *name = export->counter_names[value->counter];
        if (value->has_rise)
            fprintf(export->out, "%s%s:%" PRId64, separator, name, value->rise);
        else
            fprintf(export->out, "%s%s:null", separator, name);
        if (value->status)
            fprintf(export->out, ",%.*s:status\":\"%s\"", (int)strlen(name) - 1, name,
                    status_words(value->status).text);
        separator = ",";
    }
}

static void put_region(const struct export *export, const struct item *item)
{
    char phase = 'X'; /* a whole region, written at its end */

    if (export->verbose)
        phase = item->type == ITEM_BEGIN ? 'B' : 'E';

    put_head(export, phase, "region", export->names[item->name], item->thread,
             phase == 'X' ? item->begin : item->time);
    if (phase == 'X')
        fprintf(export->out, ",\"dur\":" MICROSECONDS, IN_MICROSECONDS(item->time - item->begin));
    fputs(",\"args\":{", export->out);
    if (item->calls > 1)
        fprintf(export->out, "\"calls\":%" PRIu64, item->calls);
    else if (item->unfinished)
        fputs("\"unfinished\":true", export->out);
    if (item->type == ITEM_END)
        put_rises(export, item, item->calls > 1 || item->unfinished ? "," : "");
    fputs("}}", export->out);
}

/* Perfetto ties a flow to the innermost slice, and draws it from the one that began first. A call
 * will not do: a receive may begin before its send, and at a call's begin or end the innermost
 * slice may be its neighbour, or none. So each end of a message gets an instant of its own. */
static void put_message(const struct export *export, const struct item *item)
{
    bool sends = item->type == ITEM_SEND;
    char arguments[64];

    snprintf(arguments, sizeof arguments, "\"args\":{\"bytes\":%" PRIu64 ",\"tag\":%d}",
             item->arrow.bytes, item->arrow.tag);
    put_head(export, 'I', "message", sends ? "\"send\"" : "\"receive\"", item->thread, item->time);
    fprintf(export->out, ",\"s\":\"t\",%s}", arguments);
    put_head(export, sends ? 's' : 'f', "mpi", "\"message\"", item->thread, item->time);
    fprintf(export->out, ",\"id\":%" PRIu64 ",\"bp\":\"e\",%s}", item->arrow.message + 1,
            arguments);
}

static void put(struct export *export, const struct item *item)
{
    FILE *out = export->out;
    bool ends = item->type == ITEM_SPAN_END;

    if (item->type == ITEM_END || (item->type == ITEM_BEGIN && export->verbose)) {
        put_region(export, item);
    } else if (is_of_span(item)) {
        put_head(export, ends ? 'e' : 'b', "span", export->names[item->name],
                 ends ? item->end_thread : item->thread, item->time);
        fprintf(out, ",\"id\":\"%#" PRIx64 "\",\"args\":{\"id\":\"%" PRIu64 "\"%s}}",
                item->serial + 1, item->id, item->unfinished ? ",\"unfinished\":true" : "");
    } else if (item->type == ITEM_MARK) {
        put_head(export, 'I', "mark", export->names[item->name], item->thread, item->time);
        fputs(",\"s\":\"t\",\"args\":{}}", out);
    } else if (item->type == ITEM_VALUE || item->type == ITEM_SAMPLE) {
        put_head(export, 'C', "counter", export->names[item->name], item->thread, item->time);
        fprintf(out, ",\"args\":{\"value\":%.*Lg}}",
                item->type == ITEM_SAMPLE ? INT64_DIGITS : DBL_DECIMAL_DIG, item->value);
    } else if (item->type == ITEM_SEND || item->type == ITEM_RECEIVE) {
        put_message(export, item);
    }
}

static int finish(struct export *export)
{
    fputs("\n]}\n", export->out);
    return 0;
}

const struct format chrome_format = {.name = "chrome",
                                     .spell = text_json,
                                     .start = start,
                                     .put = put,
                                     .finish = finish,
                                     .finite_only = true,
                                     .mpi = MESSAGES};
