#include "describe.h"

#include <inttypes.h>
#include <stdio.h>

struct trace *open_trace(void)
{
    struct trace *trace;

    ck_assert_int_eq(trace_open("trace", &trace), 0);
    return trace;
}

static void describe_event(FILE *out, const struct trace *trace, const struct trace_event *event)
{
    static const char *const verbs[TRACE_GAP + 1] = {
        [TRACE_BEGIN] = "begin",       [TRACE_END] = "end",     [TRACE_SPAN_BEGIN] = "span-begin",
        [TRACE_SPAN_END] = "span-end", [TRACE_MARK] = "mark",   [TRACE_VALUE] = "value",
        [TRACE_SAMPLE] = "sample",     [TRACE_STALL] = "stall", [TRACE_THREAD_END] = "exit",
        [TRACE_CALLER] = "caller",     [TRACE_GAP] = "gap"};
    unsigned type = event->type;

    if (verbs[type])
        fprintf(out, "%" PRId64 " %s", event->time, verbs[type]);
    else
        fprintf(out, "%" PRId64 " type%u", event->time, type);
    if (is_type(type, REGION_TYPES | NAMED_TYPES))
        fprintf(out, " %s", trace->names.items[event->name].text);
    if (type == TRACE_VALUE)
        fprintf(out, " %g", event->value);
    else if (type == TRACE_GAP || (type > TRACE_END && type <= TRACE_STALL && type != TRACE_MARK))
        fprintf(out, " %" PRId64, event->sample);
    if (event->flags)
        fprintf(out, " !%u", event->flags);
}

const char *describe_events(const struct trace *trace, struct trace_cursor *cursor)
{
    static char text[1 << 12];
    FILE *out = fmemopen(text, sizeof text, "w");
    struct trace_event event;
    int result;

    text[0] = '\0';
    for (int i = 0; (result = trace_next(cursor, &event)) > 0; i++) {
        fputs(i ? "; " : "", out);
        describe_event(out, trace, &event);
    }
    fclose(out);
    ck_assert_int_eq(result, 0);
    return text;
}

const char *describe_trace(void)
{
    struct trace *trace = open_trace();
    struct trace_cursor *cursor = trace_read(trace, EVERYTHING);
    const char *text = describe_events(trace, cursor);

    trace_cursor_close(cursor);
    trace_close(trace);
    return text;
}
