#include "analysis/export/export.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/output/destination.h"
#include "analysis/spans.h"
#include "base/log.h"

struct export_thread {
    ARRAY(bool) kept; /* by depth: whether the open region is exported */
    uint64_t calls;   /* of the run of polls that ends next */
};

/* The pass over the events that makes the items. */
struct export_pass {
    struct export *export;
    struct spans spans;
    struct export_thread *threads;

    /* The messages of which one end has come -> NULL if that was the send, or else a copy of the
     * receive's item. */
    struct tare_map under_way;

    ARRAY(struct item) gap_ends;
    uint64_t not_finite;      /* values that were left out, */
    uint32_t not_finite_name; /* and the name of the first */
};

/* Cuts the item to the window. */
static void put(const struct export_pass *pass, struct item item)
{
    struct export *export = pass->export;

    item.time = MIN(MAX(item.time, export->filter.from), export->filter.to);
    item.begin = MAX(item.begin, export->filter.from);
    export->format->put(export, &item);
}

static void put_span(const struct export_pass *pass, const struct span *span, enum item_type type)
{
    if (subset_keeps_span(&pass->export->subset, span))
        put(pass, (struct item){.type = type,
                                .thread = span->begin_thread,
                                .name = span->name,
                                .unfinished = type == ITEM_SPAN_END && span->unfinished,
                                .time = type == ITEM_SPAN_END ? span->end : span->begin,
                                .begin = span->begin,
                                .serial = span->serial,
                                .id = span->id,
                                .end_thread = span->end_thread});
}

static void open_span(void *pass, const struct span *span)
{
    put_span(pass, span, ITEM_SPAN_BEGIN);
}

static void close_span(void *pass, const struct span *span)
{
    put_span(pass, span, ITEM_SPAN_END);
}

/* Where the clocks could not be repaired, a receive may come before its send. It is then kept, and
 * put at the time of the send. */
static void put_message(struct export_pass *pass, struct item item)
{
    uint64_t message = item.arrow.message;
    const uint64_t *other_end = tare_map_find(&pass->under_way, message, 0);

    if (!other_end && item.type == ITEM_SEND) {
        *map_at(&pass->under_way, message, 0) = (uintptr_t)NULL;
        put(pass, item);
    } else if (!other_end) {
        struct item *early = NEW(struct item, 1);
        *early = item;
        *map_at(&pass->under_way, message, 0) = (uintptr_t)early;
    } else {
        struct item *early = (struct item *)*other_end;
        tare_map_remove(&pass->under_way, message, 0);
        put(pass, item);
        if (early) {
            early->time = item.time;
            put(pass, *early);
            free(early);
        }
    }
}

static void put_mpi(struct export_pass *pass, struct item item, const struct trace_event *event)
{
    item.arrow = arrows_next(&pass->export->arrows, event->thread);
    if (item.arrow.role == ARROW_SENT || item.arrow.role == ARROW_RECEIVED) {
        item.type = item.arrow.role == ARROW_SENT ? ITEM_SEND : ITEM_RECEIVE;
        put_message(pass, item);
    } else if (item.arrow.role != ARROW_NONE) {
        item.type = ITEM_MPI;
        if (item.arrow.role == ARROW_COLLECTIVE_STARTED)
            (void)PAYLOAD(event, &item.collective);
        put(pass, item);
    }
}

/* A gap is its thread's last event, and is shown until the end of the trace. */
static void put_gap(struct export_pass *pass, struct item item)
{
    if (!pass->export->subset.threads[item.thread] || item.time > pass->export->filter.to)
        return;
    item.type = ITEM_BEGIN;
    item.name = pass->export->name_count - 1;
    put(pass, item);
    *PUSH(&pass->gap_ends) = (struct item){.type = ITEM_END,
                                           .thread = item.thread,
                                           .name = item.name,
                                           .time = pass->export->clocks.end,
                                           .begin = item.time};
}

/* For a mark, a value or a sample. */
static void put_point(struct export_pass *pass, struct item item, const struct trace_event *event)
{
    const struct export *export = pass->export;

    if (!export->subset.names[event->name] ||
        !subset_keeps_time(&export->subset, event->thread, event->time))
        return;
    item.value = event->type == TRACE_SAMPLE ? (long double)event->sample : event->value;
    if (event->type == TRACE_MARK)
        item.type = ITEM_MARK;
    else
        item.type = event->type == TRACE_VALUE ? ITEM_VALUE : ITEM_SAMPLE;
    if (__builtin_isfinite(item.value) || !export->format->finite_only) {
        put(pass, item);
        return;
    }
    if (!pass->not_finite)
        pass->not_finite_name = item.name;
    pass->not_finite++;
}

static void visit(void *context, const struct trace_event *event)
{
    struct export_pass *pass = context;
    struct export *export = pass->export;
    struct export_thread *thread = &pass->threads[event->thread];
    struct item item = {.thread = event->thread, .name = event->name, .time = event->time};

    spans_add(&pass->spans, event);
    item.counters = levels_follow(&export->levels, export->trace, event);
    if (event->type == TRACE_BEGIN) {
        bool is_kept = subset_keeps_region(&export->subset, event);
        *AT(&thread->kept, event->depth) = is_kept;
        item.type = ITEM_BEGIN;
        if (is_kept)
            put(pass, item);
    } else if (event->type == TRACE_END) {
        item.type = ITEM_END;
        item.begin = event->begin;
        item.unfinished = event->flags;
        item.calls = thread->calls;
        thread->calls = 0;
        if (*AT(&thread->kept, event->depth))
            put(pass, item);
    } else if (is_type(event->type, POINT_TYPES)) {
        put_point(pass, item, event);
    } else if (event->type == TRACE_CALLS) {
        (void)PAYLOAD(event, &thread->calls);
    } else if (event->type == TRACE_CALLER || event->type == OPENMP_MEMBER) {
        if (export->format->put_detail && event->depth && *AT(&thread->kept, event->depth - 1))
            export->format->put_detail(export, event);
    } else if (event->type == TRACE_GAP) {
        put_gap(pass, item);
    }
    if (is_type(event->type, NUMBERED_TYPES) && export->format->mpi != NO_MESSAGES)
        put_mpi(pass, item, event);
}

/* Whether the reader may skip what lies outside the window. Messages, teams, spans and counters all
 * depend on what came before. */
static bool can_skip_ahead(const struct export *export)
{
    EACH (process, &export->trace->processes) {
        bool has_messages = process->header.rank >= 0 && export->format->mpi != NO_MESSAGES;
        bool has_teams = export->format->put_detail && uses_openmp(export->trace, process);
        bool may_have_spans = !is_sampler(process) && !(process->header.flags & FILE_NO_SPANS);
        if (has_messages || has_teams || may_have_spans)
            return false;
    }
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
        selection.to = MAX(export->filter.to, 1); /* 0 would mean no window */
    }
    return selection;
}

static void free_pass(struct export_pass *pass)
{
    for (size_t i = 0; i < pass->export->trace->threads.count; i++)
        free(pass->threads[i].kept.items);
    free(pass->threads);
    for (size_t i = 0; i < pass->under_way.capacity; i++)
        if (pass->under_way.entries[i].used)
            free((void *)pass->under_way.entries[i].value);
    tare_map_free(&pass->under_way);
    free(pass->gap_ends.items);
}

static int write_items(struct export *export)
{
    const struct trace *trace = export->trace;
    struct export_pass pass = {.export = export,
                               .spans = {.trace = trace,
                                         .end = export->clocks.end,
                                         .context = &pass,
                                         .opened = open_span,
                                         .closed = close_span}};
    int error = export->format->start(export);

    if (error)
        return error;
    pass.threads = NEW(struct export_thread, trace->threads.count);
    error = trace_pass(trace_read(export->trace, selection_for(export)), visit, &pass);
    if (!error)
        error = store_error(export->arrows.store);
    spans_finish(&pass.spans);
    spans_log_faults(&pass.spans);
    EACH (gap, &pass.gap_ends)
        put(&pass, *gap);
    int unwritten = export->format->finish(export);
    if (pass.not_finite)
        tare_log("%s has no NaN or infinity, so such values are left out: %" PRIu64
                 ", the first of \"%s\"; ctf and otf2 keep them",
                 export->format->name, pass.not_finite,
                 trace->names.items[pass.not_finite_name].text);
    free_pass(&pass);
    if (error)
        return error;
    return export->strict && pass.spans.faults ? -EINVAL : unwritten;
}

static void spell_names(struct export *export)
{
    const struct trace *trace = export->trace;

    export->name_count = trace->names.count + 1;
    export->names = NEW(char *, export->name_count);
    for (size_t i = 0; i < trace->names.count; i++)
        export->names[i] = export->format->spell(trace->names.items[i].text);
    export->names[trace->names.count] = export->format->spell(GAP_NAME);
    export->counter_names = NEW(char *, export->table.counters.count);
    for (size_t i = 0; i < export->table.counters.count; i++)
        export->counter_names[i] = export->format->spell(export->table.counters.items[i].name);
}

static void free_names(struct export *export)
{
    for (size_t i = 0; i < export->table.counters.count; i++)
        free(export->counter_names[i]);
    free(export->counter_names);
    for (size_t i = 0; i < export->name_count; i++)
        free(export->names[i]);
    free(export->names);
}

static int write_out(struct export *export, const char *path)
{
    struct destination destination;

    assert(path || !export->format->is_folder);
    int error = export->format->is_folder ? destination_open_folder(&destination, path)
                                          : destination_open_file(&destination, path);
    if (error)
        return error;
    export->out = destination.file;
    export->folder = destination.draft;
    export->end = MIN(MAX(export->clocks.end, export->filter.from), export->filter.to);
    spell_names(export);
    error = write_items(export);
    free_names(export);
    return destination_close(&destination, error);
}

/* Reading the messages also aligns the clocks. A format that shows none needs that only to cut
 * several nodes to one window. */
static int read_messages(struct export *export)
{
    struct edge_consumer consumer =
        arrows_consumer(&export->arrows, export->format->mpi == MESSAGES_AND_RANKS);
    int error = 0;

    if (export->format->mpi != NO_MESSAGES)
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
    export->arrows = (struct arrows){.trace = export->trace, .subset = &export->subset};
    int error = subset_prepare(&export->subset, export->trace, export->filter);
    if (!error)
        error = read_messages(export);
    if (!error)
        error = subset_choose_by_time(&export->subset, export->trace, selection_for(export),
                                      export->clocks.end);
    if (!error)
        error = write_out(export, path);
    subset_free(&export->subset, export->trace);
    arrows_free(&export->arrows);
    levels_free(&export->levels);
    counter_table_free(&export->table);
    clocks_close(&export->clocks);
    return error;
}
