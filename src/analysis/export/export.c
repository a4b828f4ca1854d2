#include "analysis/export/export.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/output/destination.h"
#include "analysis/spans.h"
#include "base/log.h"

enum passage {
    NOT_SEEN,
    SENT,
    RECEIVED_EARLY
};

struct exporting {
    struct export *export;
    struct spans spans;
    ARRAY(bool) * kept; /* by thread and depth */
    uint64_t *calls;    /* by thread: those of the run that ends next */
    enum passage *messages;
    ARRAY(struct item) gaps; /* their ends */
    uint64_t not_finite;     /* values that were left out */
    uint32_t not_finite_name;
};

static void put(const struct exporting *exporting, struct item item)
{
    struct export *export = exporting->export;

    item.time = MIN(MAX(item.time, export->filter.from), export->filter.to);
    item.begin = MAX(item.begin, export->filter.from);
    export->format->put(export, &item);
}

static void put_span(const struct exporting *exporting, const struct span *span,
                     enum item_type type)
{
    if (sieve_keeps_span(&exporting->export->sieve, span))
        put(exporting, (struct item){.type = type,
                                     .thread = span->begin_thread,
                                     .name = span->name,
                                     .unfinished = type == ITEM_SPAN_END && span->unfinished,
                                     .time = type == ITEM_SPAN_END ? span->end : span->begin,
                                     .begin = span->begin,
                                     .serial = span->serial,
                                     .id = span->id,
                                     .end_thread = span->end_thread});
}

static void open_span(void *exporting, const struct span *span)
{
    put_span(exporting, span, ITEM_SPAN_BEGIN);
}

static void close_span(void *exporting, const struct span *span)
{
    put_span(exporting, span, ITEM_SPAN_END);
}

static bool keeps_message(const struct sieve *sieve, const struct message *message)
{
    return is_matched(message) &&
           sieve_keeps_moment(sieve, message->sent.thread, message->sent.time) &&
           sieve_keeps_moment(sieve, message->received.thread, message->received.time) &&
           !sieve->filter.names && !sieve->filter.min_duration;
}

static bool keeps_member(const struct sieve *sieve, const struct member *member)
{
    return member->done.known &&
           sieve_keeps_moment(sieve, member->started.thread, member->started.time) &&
           sieve_keeps_moment(sieve, member->done.thread, member->done.time) &&
           !sieve->filter.names && !sieve->filter.min_duration;
}

static void put_mpi(struct exporting *exporting, struct item item, struct record_role role)
{
    const struct export *export = exporting->export;
    const struct message *message =
        role.kind && role.kind < ROLE_STARTED ? &export->exchange.messages.items[role.index] : NULL;

    if (!role.kind ||
        !(message ? keeps_message(&export->sieve, message)
                  : keeps_member(&export->sieve, &export->exchange.members.items[role.index])))
        return;
    item.type = role.kind == ROLE_SENT       ? ITEM_SEND
                : role.kind == ROLE_RECEIVED ? ITEM_RECEIVE
                                             : ITEM_MPI;
    item.role = role;
    item.serial = role.index;
    if (item.type == ITEM_RECEIVE && exporting->messages[role.index] != SENT) {
        exporting->messages[role.index] = RECEIVED_EARLY;
        return;
    }
    put(exporting, item);
    if (!message || item.type != ITEM_SEND)
        return;
    if (exporting->messages[role.index] == RECEIVED_EARLY)
        put(exporting, (struct item){.type = ITEM_RECEIVE,
                                     .thread = message->received.thread,
                                     .time = item.time,
                                     .serial = role.index,
                                     .role = {ROLE_RECEIVED, role.index}});
    exporting->messages[role.index] = SENT;
}

/* A gap is its thread's last event, and is shown until the end of the trace. */
static void put_gap(struct exporting *exporting, struct item item)
{
    if (!exporting->export->sieve.threads[item.thread] || item.time > exporting->export->filter.to)
        return;
    item.name = exporting->export->name_count - 1;
    put(exporting, item);
    *PUSH(&exporting->gaps) = (struct item){.type = ITEM_END,
                                            .thread = item.thread,
                                            .name = item.name,
                                            .time = exporting->export->trace->end,
                                            .begin = item.time};
}

static bool can_hold(struct exporting *exporting, const struct item *item)
{
    if (__builtin_isfinite(item->value) || !exporting->export->format->finite_only)
        return true;
    if (!exporting->not_finite++)
        exporting->not_finite_name = item->name;
    return false;
}

static void visit(void *context, const struct trace_event *event)
{
    struct exporting *exporting = context;
    struct export *export = exporting->export;
    struct item item = {.thread = event->thread, .name = event->name, .time = event->time};
    bool kept = false;

    spans_add(&exporting->spans, event);
    if (event->type == TRACE_BEGIN) {
        kept = *AT(&exporting->kept[event->thread], event->depth) =
            sieve_keeps_region(&export->sieve, event);
    } else if (event->type == TRACE_END) {
        kept = *AT(&exporting->kept[event->thread], event->depth);
        item.type = ITEM_END;
        item.begin = event->begin;
        item.unfinished = event->flags;
        item.calls = exporting->calls[event->thread];
        exporting->calls[event->thread] = 0;
    } else if (is_type(event->type, POINT_TYPES)) {
        kept = export->sieve.names[event->name] &&
               sieve_keeps_moment(&export->sieve, event->thread, event->time);
        item.type = event->type == TRACE_MARK    ? ITEM_MARK
                    : event->type == TRACE_VALUE ? ITEM_VALUE
                                                 : ITEM_SAMPLE;
        item.value = event->type == TRACE_SAMPLE ? (long double)event->sample : event->value;
        kept = kept && can_hold(exporting, &item);
    } else if (event->type == TRACE_CALLS) {
        (void)PAYLOAD(event, &exporting->calls[event->thread]);
    } else if (event->type == TRACE_GAP) {
        put_gap(exporting, item);
    } else if (TRACE_TYPE(event->type) & MESSAGE_TYPES) {
        put_mpi(exporting, item, exchange_next_role(&export->exchange, event));
    }
    if (kept)
        put(exporting, item);
}

static int write_items(struct export *export)
{
    const struct trace *trace = export->trace;
    struct exporting exporting = {
        .export = export,
        .spans = {
            .trace = trace, .context = &exporting, .opened = open_span, .closed = close_span}};
    int error = export->format->start(export);

    if (error)
        return error;
    exporting.kept = NEW(__typeof__(*exporting.kept), trace->threads.count);
    exporting.calls = NEW(uint64_t, trace->threads.count);
    exporting.messages = NEW(enum passage, export->exchange.messages.count);
    error = trace_pass(trace_read_merged(export->trace), visit, &exporting);
    spans_finish(&exporting.spans);
    EACH (gap, &exporting.gaps)
        put(&exporting, *gap);
    int unwritten = export->format->finish(export);
    if (exporting.not_finite)
        tare_log("%s has no NaN or infinity, so such values are left out: %" PRIu64
                 ", the first of \"%s\"; ctf and otf2 keep them",
                 export->format->name, exporting.not_finite,
                 trace->names.items[exporting.not_finite_name].text);
    for (size_t i = 0; i < trace->threads.count; i++)
        free(exporting.kept[i].items);
    free(exporting.kept);
    free(exporting.calls);
    free(exporting.messages);
    free(exporting.gaps.items);
    return error ? error : export->strict && exporting.spans.faults ? -EINVAL : unwritten;
}

static int write_out(struct export *export, const char *path)
{
    const struct trace *trace = export->trace;
    struct destination destination;
    int error = (export->format->is_folder ? destination_open_folder
                                           : destination_open_file)(&destination, path);

    if (error)
        return error;
    export->out = destination.file;
    export->folder = destination.draft;
    export->end = MIN(MAX(trace->end, export->filter.from), export->filter.to);
    export->name_count = trace->names.count + 1;
    export->names = NEW(char *, export->name_count);
    for (size_t i = 0; i < export->name_count; i++)
        export->names[i] =
            export->format->spell(i < trace->names.count ? trace->names.items[i].text : GAP_NAME);
    error = write_items(export);
    for (size_t i = 0; i < export->name_count; i++)
        free(export->names[i]);
    free(export->names);
    return destination_close(&destination, error);
}

/* Whether what lies outside the window makes no difference inside it. */
static bool can_skip_ahead(const struct export *export)
{
    EACH (process, &export->trace->processes)
        if (process->header.rank >= 0 ||
            !(is_sampler(process) || process->header.flags & FILE_NO_SPANS))
            return false;
    return !export->filter.min_duration && (export->filter.from || export->filter.to != INT64_MAX);
}

int export_trace(struct export *export, const char *path)
{
    if (is_summary(export->trace))
        return refuse_summary("exported");
    if (can_skip_ahead(export))
        trace_narrow(export->trace, export->filter.from, export->filter.to);
    int error = exchange_read(&export->exchange, export->trace);
    if (!error && !(error = sieve_prepare(&export->sieve, export->trace, export->filter)))
        error = write_out(export, path);
    sieve_free(&export->sieve, export->trace);
    exchange_free(&export->exchange);
    return error;
}
