#include "analysis/html/timeline.h"

#include <sys/param.h>

#include "analysis/efficiency/placement.h"

enum {
    CALLS_MAX = 1200000,
    CRITICAL_STRETCHES_MAX = 300000
};

#define READ_TYPES                                                                                 \
    (REGION_TYPES | POINT_TYPES | TRACE_TYPE(TRACE_CALLER) | TRACE_TYPE(TRACE_CALLS) |             \
     TRACE_TYPE(TRACE_GAP) | TRACE_TYPE(TRACE_THREAD_END))

enum box_kind box_kind_of(const struct trace_name *name)
{
    static const enum box_kind kinds[USES] = {
        [USE_COMPUTATION] = BOX_REGION,  [USE_CONSTRUCT] = BOX_OPENMP_WORK,
        [USE_MEMBER] = BOX_OPENMP_WORK,  [USE_FORK] = BOX_OPENMP_RUNTIME,
        [USE_WORKER] = BOX_IDLE,         [USE_OPENMP_WAIT] = BOX_WAITING,
        [USE_THREAD_WAIT] = BOX_WAITING, [USE_MPI] = BOX_MPI,
        [USE_MPI_SETUP] = BOX_MPI};

    return kinds[use_of(name)];
}

/* A call that has begun and not yet ended. */
struct timeline_call {
    uint32_t name; /* of its site, if it has one */
    uint64_t calls;
};

struct timeline_reader {
    struct timeline *timeline;
    const struct trace *trace;
    uint8_t *kinds;                    /* by name */
    ARRAY(struct timeline_call) stack; /* by depth + 1 */

    /* Of the thread that is being read. */
    int64_t latest; /* of an event that was recorded */
    bool is_truncated, has_regions, is_worker, has_gap, has_exited;
};

/* The trace's reader ends a truncated thread's open regions at the end of its process. What the
 * thread did until then is not known, so here they end at its last event. */
static void end_call(struct timeline_reader *reader, const struct trace_event *event)
{
    const struct timeline_call *call = AT(&reader->stack, event->depth + 1);
    struct box box = {.begin = event->begin,
                      .end = reader->is_truncated ? reader->latest : event->time,
                      .name = call->name,
                      .depth = event->depth,
                      .kind = reader->kinds[event->name],
                      .is_unfinished = event->flags != 0};

    reader->has_regions = true;
    reader->is_worker |= box.kind == BOX_IDLE;
    thread_boxes_add(&reader->timeline->calls, event->thread, box, call->calls);
}

static void visit(void *context, const struct trace_event *event)
{
    struct timeline_reader *reader = context;
    struct timeline_call *innermost = AT(&reader->stack, event->depth);

    if (event->type != TRACE_END || !(event->flags & END_UNFINISHED))
        reader->latest = event->time;
    reader->has_gap |= event->type == TRACE_GAP;
    reader->has_exited |= event->type == TRACE_THREAD_END;
    if (event->type == TRACE_BEGIN)
        *AT(&reader->stack, event->depth + 1) = (struct timeline_call){event->name, 1};
    else if (event->type == TRACE_END)
        end_call(reader, event);
    else if (event->type == TRACE_CALLS)
        (void)PAYLOAD(event, &innermost->calls);
    else if (is_type(event->type, POINT_TYPES))
        series_add(&reader->timeline->series, reader->trace, event);
    else if (event->type == TRACE_CALLER &&
             reader->trace->names.items[event->name].callee == innermost->name)
        innermost->name = event->name;
}

static int read_thread(struct timeline_reader *reader, const struct report *report, uint32_t index,
                       const struct thread_placement *placement)
{
    const struct trace_thread *traced = &report->trace->threads.items[index];
    const struct trace_process *process = process_of_thread(report->trace, index);
    struct timeline_thread *thread = &reader->timeline->threads[index];
    struct trace_cursor *cursor = must(trace_read_thread(report->trace, index, READ_TYPES));
    bool is_main = traced->tid == process->header.pid;

    thread->begin = MAX(0, clocks_time(&report->clocks, traced->process,
                                       is_main ? process_began(process) : traced->start));
    reader->latest = thread->begin;
    reader->is_truncated = process->truncated;
    reader->has_regions = reader->is_worker = reader->has_gap = reader->has_exited = false;
    trace_cursor_correct(cursor, report->clocks.by_process[traced->process]);
    int error = trace_pass(cursor, visit, reader);

    thread->end = reader->has_gap || process->truncated
                      ? reader->latest
                      : clocks_time(&report->clocks, traced->process, traced->end);
    thread->is_cut_short =
        reader->has_gap ||
        (!reader->has_exited && (process->truncated || trace_is_unfinished(process)));
    thread->idles_outside =
        reader->is_worker ||
        (!is_main && !reader->has_regions && !isnan(placement->ran) && has_hardly_run(placement));
    return error;
}

static int read_threads(struct timeline *timeline, const struct report *report)
{
    const struct trace *trace = report->trace;
    struct timeline_reader reader = {
        .timeline = timeline, .trace = trace, .kinds = NEW(uint8_t, trace->names.count)};
    struct thread_placement *placements = placements_of_trace(trace);
    int error = 0;

    for (uint32_t i = 0; i < trace->names.count; i++)
        reader.kinds[i] = box_kind_of(&trace->names.items[i]);
    for (uint32_t i = 0; !error && i < trace->threads.count; i++)
        error = read_thread(&reader, report, i, &placements[i]);
    free(placements);
    free(reader.kinds);
    free(reader.stack.items);
    return error;
}

static int read_spans(struct timeline *timeline, const struct report *report)
{
    struct spans spans = {.trace = report->trace,
                          .end = report->clocks.end,
                          .context = &timeline->spans,
                          .closed = intervals_add_span};
    struct trace_selection selection = {.types = MATCHING_TYPES,
                                        .clocks = report->clocks.by_process};
    int error = spans_read(&spans, trace_read(report->trace, selection));

    spans_finish(&spans);
    return error;
}

/* Each thread's stretches have come from the last to the first. */
static void take_critical_path(struct timeline *timeline, const critical_stretches *path)
{
    for (size_t i = path->count; i-- > 0;) {
        const struct critical_stretch *stretch = &path->items[i];
        struct box box = {
            .begin = MAX(stretch->from, 0), .end = stretch->until, .kind = BOX_REGION};
        if (box.end > box.begin)
            thread_boxes_add(&timeline->critical_path, stretch->thread, box, 1);
    }
}

int timeline_read(struct timeline *timeline, struct report *report)
{
    struct edge_consumer operations = intervals_consumer(&timeline->operations);

    report->page_edges = &operations;
    report->causes.keeps_path = true;
    int error = report_read(report);
    report->page_edges = NULL;
    if (error)
        return error;
    intervals_collect(&timeline->operations);
    PARTITIONS_COLLECT(&report->causes.path);
    if (!is_root())
        return 0;

    timeline->threads = NEW(struct timeline_thread, report->trace->threads.count);
    timeline->calls.limit = CALLS_MAX;
    timeline->critical_path.limit = CRITICAL_STRETCHES_MAX;
    take_critical_path(timeline, &report->causes.path);
    if (ARRAY_EXTEND(&timeline->omissions, report->trace->processes.count))
        out_of_memory();
    error = omissions_read(timeline->omissions.items, report);
    if (!error)
        error = read_threads(timeline, report);
    if (!error && report->profile.types & SPAN_TYPES)
        error = read_spans(timeline, report);
    return error;
}

void timeline_free(struct timeline *timeline)
{
    free(timeline->threads);
    EACH (omissions, &timeline->omissions)
        free(omissions->pauses.items);
    free(timeline->omissions.items);
    thread_boxes_free(&timeline->calls);
    thread_boxes_free(&timeline->critical_path);
    intervals_free(&timeline->operations);
    intervals_free(&timeline->spans);
    series_free(&timeline->series);
}
