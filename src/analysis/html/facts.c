#include "analysis/html/facts.h"

#include <inttypes.h>

#include "analysis/output/text.h"
#include "format/code.h"

#define LOG_PREFIX "tare: "

static void put_text(FILE *out, const char *before, const char *text)
{
    OWNED *quoted = text ? text_html_json(text) : NULL;

    fprintf(out, "%s%s", before, quoted ? quoted : "null");
}

static const char *json_bool(bool is_true)
{
    return is_true ? "true" : "false";
}

void write_tables(const struct report *report, FILE *out)
{
    struct table_writer answers = {.out = out, .format = TABLE_HTML}, tables = answers;

    fputs("{\"answers\":", out);
    print_answers(report, &answers);
    tables_end(&answers);
    fputs(",\"tables\":", out);
    report_print(report, &tables);
    fputs("}", out);
}

static void put_notices(const struct report *report, const char *log, FILE *out)
{
    OWNED *gaps = gaps_text(report), *lines = text_of("%s", log);
    char *rest = NULL;

    put_text(out, "\"gaps\":", gaps);
    fputs(",\"notices\":[", out);
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        put_text(out, line == lines ? "" : ",", line + strlen(LOG_PREFIX));
    fputs("],", out);
}

static void put_name(const struct trace *trace, const struct trace_name *name, FILE *out)
{
    bool is_site = name->callee != TRACE_NO_NAME;
    const struct trace_name *call = is_site ? &trace->names.items[name->callee] : name;

    put_text(out, "{\"text\":", call->text);
    fprintf(out, ",\"kind\":%d", box_kind_of(call));
    if (name->kind == KIND_COUNTER)
        put_text(out, ",\"unit\":", name->unit);
    if (is_site) {
        OWNED *text = text_of("%s", name->text);
        struct code_caller caller = code_caller_split(text);
        OWNED *line = caller.file ? text_of("%s:%d", caller.file, caller.line) : NULL;
        put_text(out, ",\"function\":", caller.function);
        put_text(out, ",\"place\":", line ? line : caller.address);
    }
    fputs("}", out);
}

static void put_process(const struct trace_process *process, const struct omissions *omissions,
                        FILE *out)
{
    put_text(out, "{\"label\":", process->label);
    put_text(out, ",\"host\":", process->header.host);
    fprintf(out,
            ",\"rank\":%d,\"job\":%u,\"isSampler\":%s,\"isThinned\":%s,\"wasPaused\":%s,"
            "\"doubtfulKinds\":%u,\"pauses\":[",
            process->header.rank, process->job, json_bool(is_sampler(process)),
            json_bool(process->header.flags & FILE_THINNED), json_bool(trace_was_paused(process)),
            omissions->doubtful_kinds);
    EACH (pause, &omissions->pauses)
        fprintf(out, "%s[%" PRId64 ",%" PRId64 "]", pause == omissions->pauses.items ? "" : ",",
                pause->from, pause->until);
    fputs("]}", out);
}

static void put_thread(const struct trace_thread *traced, const struct timeline_thread *thread,
                       uint32_t number, FILE *out)
{
    put_text(out, "{\"label\":", traced->label);
    fprintf(out,
            ",\"process\":%u,\"number\":%u,\"begin\":%" PRId64 ",\"end\":%" PRId64
            ",\"isCutShort\":%s,\"idlesOutside\":%s}",
            traced->process, number, thread->begin, thread->end, json_bool(thread->is_cut_short),
            json_bool(thread->idles_outside));
}

void write_facts(const struct report *report, const struct timeline *timeline, const char *log,
                 FILE *out)
{
    const struct trace *trace = report->trace;
    uint32_t *numbers = number_threads(trace);

    fprintf(out, "{\"end\":%" PRId64 ",\"isSummary\":%s,\"isPathEstimate\":%s,", report->clocks.end,
            json_bool(is_summary(trace)),
            json_bool(report->causes.is_partial || report->causes.is_estimate));
    put_notices(report, log, out);
    fputs("\"names\":[", out);
    EACH (name, &trace->names) {
        fputs(name == trace->names.items ? "" : ",", out);
        put_name(trace, name, out);
    }
    fputs("],\"processes\":[", out);
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        fputs(i ? "," : "", out);
        put_process(&trace->processes.items[i], &timeline->omissions.items[i], out);
    }
    fputs("],\"threads\":[", out);
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        fputs(i ? "," : "", out);
        put_thread(&trace->threads.items[i], &timeline->threads[i], numbers[i], out);
    }
    fputs("]}", out);
    free(numbers);
}
