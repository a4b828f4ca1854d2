#include "analysis/export/export.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/output/destination.h"
#include "analysis/spans.h"
#include "base/log.h"

struct exporting {
    struct export *export;
    struct spans spans;
    ARRAY(bool) * kept;        /* by thread and depth */
    uint64_t *calls;           /* by thread: those of the run that ends next */
    struct tare_map under_way; /* message -> 0 once it is sent, or its receive that came early */
    ARRAY(struct item) gaps;   /* their ends */
    uint64_t not_finite;       /* values that were left out */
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

/* Where the clocks could not be repaired, a receive waits here for its send. */
static void put_message(struct exporting *exporting, struct item item)
{
    uint64_t *entry = tare_map_find(&exporting->under_way, item.arrow.message, 0);
    struct item *early = entry ? (struct item *)*entry : NULL;

    if (entry)
        tare_map_remove(&exporting->under_way, item.arrow.message, 0);
    else
        *map_at(&exporting->under_way, item.arrow.message, 0) =
            item.type == ITEM_SEND ? 0 : (uintptr_t)memcpy(NEW(struct item, 1), &item, sizeof item);
    if (entry || item.type == ITEM_SEND)
        put(exporting, item);
    if (early) {
        early->time = item.time;
        put(exporting, *early);
        free(early);
    }
}

static void put_mpi(struct exporting *exporting, struct item item, const struct trace_event *event)
{
    item.arrow = arrows_next(&exporting->export->arrows, event->thread);
    item.type = item.arrow.role == ROLE_SENT       ? ITEM_SEND
                : item.arrow.role == ROLE_RECEIVED ? ITEM_RECEIVE
                                                   : ITEM_MPI;
    if (item.arrow.role == ROLE_STARTED)
        (void)PAYLOAD(event, &item.collective);
    if (item.type != ITEM_MPI)
        put_message(exporting, item);
    else if (item.arrow.role)
        put(exporting, item);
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
                                            .time = exporting->export->clocks.end,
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
    item.counters = levels_follow(&export->levels, export->trace, event);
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
    } else if (event->type == TRACE_CALLER || event->type == OPENMP_MEMBER) {
        if (export->format->put_detail && event->depth &&
            *AT(&exporting->kept[event->thread], event->depth - 1))
            export->format->put_detail(export, event);
    } else if (event->type == TRACE_GAP) {
        put_gap(exporting, item);
    }
    if (is_type(event->type, NUMBERED_TYPES) && export->format->mpi)
        put_mpi(exporting, item, event);
    if (kept)
        put(exporting, item);
}

/* Whether what lies outside the window makes no difference inside it. */
static bool can_skip_ahead(const struct export *export)
{
    EACH (process, &export->trace->processes)
        if ((process->header.rank >= 0 && export->format->mpi) ||
            (export->format->put_detail && uses_openmp(export->trace, process)) ||
            !(is_sampler(process) || process->header.flags & FILE_NO_SPANS))
            return false;
    return !export->filter.min_duration && !export->table.counters.count &&
           has_window(&export->filter);
}

static struct trace_selection selection_for(const struct export *export)
{
    struct trace_selection selection = {ALL_TYPES, .clocks = export->clocks.by_process};

    if (!export->format->put_detail)
        selection.types &= ~TRACE_TYPE(TRACE_CALLER);
    if (can_skip_ahead(export)) {
        selection.from = export->filter.from;
        selection.to = MAX(export->filter.to, 1);
    }
    return selection;
}

static int write_items(struct export *export)
{
    const struct trace *trace = export->trace;
    struct exporting exporting = {.export = export,
                                  .spans = {.trace = trace,
                                            .end = export->clocks.end,
                                            .context = &exporting,
                                            .opened = open_span,
                                            .closed = close_span}};
    int error = export->format->start(export);

    if (error)
        return error;
    exporting.kept = NEW(__typeof__(*exporting.kept), trace->threads.count);
    exporting.calls = NEW(uint64_t, trace->threads.count);
    error = trace_pass(trace_read(export->trace, selection_for(export)), visit, &exporting);
    error = error ? error : store_error(export->arrows.store);
    spans_finish(&exporting.spans);
    spans_log_faults(&exporting.spans);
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
    for (size_t i = 0; i < exporting.under_way.capacity; i++)
        if (exporting.under_way.entries[i].used)
            free((void *)exporting.under_way.entries[i].value);
    tare_map_free(&exporting.under_way);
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
    export->end = MIN(MAX(export->clocks.end, export->filter.from), export->filter.to);
    export->name_count = trace->names.count + 1;
    export->names = NEW(char *, export->name_count);
    for (size_t i = 0; i < export->name_count; i++)
        export->names[i] =
            export->format->spell(i < trace->names.count ? trace->names.items[i].text : GAP_NAME);
    size_t counters = export->table.counters.count;
    export->counter_names = NEW(char *, counters);
    for (size_t i = 0; i < counters; i++)
        export->counter_names[i] = export->format->spell(export->table.counters.items[i].name);
    error = write_items(export);
    for (size_t i = 0; i < counters; i++)
        free(export->counter_names[i]);
    free(export->counter_names);
    for (size_t i = 0; i < export->name_count; i++)
        free(export->names[i]);
    free(export->names);
    return destination_close(&destination, error);
}

/* A format without messages compares the times of nodes only with a window. */
static int read_messages(struct export *export)
{
    struct edge_consumer consumer =
        arrows_consumer(&export->arrows, export->format->mpi == MESSAGES_AND_RANKS);
    int error = 0;

    if (export->format->mpi)
        error = clocks_align(&export->clocks, export->trace, &consumer);
    else if (has_window(&export->filter) && export->clocks.by_node.count > 1)
        error = clocks_align(&export->clocks, export->trace, NULL);
    arrows_number(&export->arrows);
    return error ? error : store_error(export->arrows.store);
}

int export_trace(struct export *export, const char *path)
{
    if (is_summary(export->trace))
        return refuse_summary("exported");
    clocks_open(&export->clocks, export->trace);
    counter_table_fill(&export->table, export->trace);
    export->levels.table = &export->table;
    export->arrows = (struct arrows){.trace = export->trace, .sieve = &export->sieve};
    int error = sieve_prepare(&export->sieve, export->trace, export->filter);
    if (!error && !(error = read_messages(export)) &&
        !(error =
              sieve_mark(&export->sieve, export->trace, selection_for(export), export->clocks.end)))
        error = write_out(export, path);
    sieve_free(&export->sieve, export->trace);
    arrows_free(&export->arrows);
    levels_free(&export->levels);
    counter_table_free(&export->table);
    clocks_close(&export->clocks);
    return error;
}
