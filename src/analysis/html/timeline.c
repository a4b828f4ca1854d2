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

struct open_call {
    uint32_t name; /* of its site, if it has one */
    uint64_t calls;
};

struct reading {
    struct timeline *timeline;
    const struct trace *trace;
    uint8_t *kinds;                /* by name */
    ARRAY(struct open_call) stack; /* by depth + 1 */

    /* Of the thread that is being read. */
    int64_t latest; /* of an event that was recorded */
    bool is_truncated, has_regions, is_worker, has_gap, has_exited;
};

/* The reader ends a truncated thread's open regions with its process, which is not known. */
static void end_call(struct reading *reading, const struct trace_event *event)
{
    const struct open_call *call = AT(&reading->stack, event->depth + 1);
    struct box box = {event->begin,
                      reading->is_truncated ? reading->latest : event->time,
                      call->name,
                      event->depth,
                      reading->kinds[event->name],
                      .is_unfinished = event->flags != 0};

    reading->has_regions = true;
    reading->is_worker |= box.kind == BOX_IDLE;
    tracks_add(&reading->timeline->calls, event->thread, box, call->calls);
}

static void visit(void *context, const struct trace_event *event)
{
    struct reading *reading = context;
    struct open_call *innermost = AT(&reading->stack, event->depth);

    if (event->type != TRACE_END || !(event->flags & END_UNFINISHED))
        reading->latest = event->time;
    reading->has_gap |= event->type == TRACE_GAP;
    reading->has_exited |= event->type == TRACE_THREAD_END;
    if (event->type == TRACE_BEGIN)
        *AT(&reading->stack, event->depth + 1) = (struct open_call){event->name, 1};
    else if (event->type == TRACE_END)
        end_call(reading, event);
    else if (event->type == TRACE_CALLS)
        (void)PAYLOAD(event, &innermost->calls);
    else if (is_type(event->type, POINT_TYPES))
        series_add(&reading->timeline->series, reading->trace, event);
    else if (event->type == TRACE_CALLER &&
             reading->trace->names.items[event->name].callee == innermost->name)
        innermost->name = event->name;
}

static int read_thread(struct reading *reading, const struct report *report, uint32_t index,
                       const struct thread_placement *placement)
{
    const struct trace_thread *traced = &report->trace->threads.items[index];
    const struct trace_process *process = process_of_thread(report->trace, index);
    struct timeline_thread *thread = &reading->timeline->threads[index];
    struct trace_cursor *cursor = must(trace_read_thread(report->trace, index, READ_TYPES));
    bool is_main = traced->tid == process->header.pid;

    thread->begin = MAX(0, clocks_time(&report->clocks, traced->process,
                                       is_main ? process_began(process) : traced->start));
    reading->latest = thread->begin;
    reading->is_truncated = process->truncated;
    reading->has_regions = reading->is_worker = reading->has_gap = reading->has_exited = false;
    trace_cursor_correct(cursor, report->clocks.by_process[traced->process]);
    int error = trace_pass(cursor, visit, reading);

    thread->end = reading->has_gap || process->truncated
                      ? reading->latest
                      : clocks_time(&report->clocks, traced->process, traced->end);
    thread->is_cut_short =
        reading->has_gap ||
        (!reading->has_exited && (process->truncated || trace_is_unfinished(process)));
    thread->idles_outside =
        reading->is_worker ||
        (!is_main && !reading->has_regions && !isnan(placement->ran) && has_hardly_run(placement));
    return error;
}

static int read_threads(struct timeline *timeline, const struct report *report)
{
    const struct trace *trace = report->trace;
    struct reading reading = {timeline, trace, .kinds = NEW(uint8_t, trace->names.count)};
    struct thread_placement *placements = placements_of_trace(trace);
    int error = 0;

    for (uint32_t i = 0; i < trace->names.count; i++)
        reading.kinds[i] = box_kind_of(&trace->names.items[i]);
    for (uint32_t i = 0; !error && i < trace->threads.count; i++)
        error = read_thread(&reading, report, i, &placements[i]);
    free(placements);
    free(reading.kinds);
    free(reading.stack.items);
    return error;
}

static int read_spans(struct timeline *timeline, const struct report *report)
{
    struct spans spans = {.trace = report->trace,
                          .end = report->clocks.end,
                          .context = &timeline->spans,
                          .closed = intervals_add_span};
    struct trace_selection selection = {MATCHING_TYPES, .clocks = report->clocks.by_process};
    int error = spans_read(&spans, trace_read(report->trace, selection));

    spans_finish(&spans);
    return error;
}

/* Each thread's stretches have come from the last to the first. */
static void take_critical_path(struct timeline *timeline, const critical_stretches *path)
{
    for (size_t i = path->count; i-- > 0;) {
        const struct critical_stretch *stretch = &path->items[i];
        struct box box = {MAX(stretch->from, 0), stretch->until, .kind = BOX_REGION};
        if (box.end > box.begin)
            tracks_add(&timeline->critical_path, stretch->thread, box, 1);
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
    AT(&timeline->omissions, report->trace->processes.count);
    error = omissions_read(timeline->omissions.items, report);
    error = error ? error : read_threads(timeline, report);
    return error || !(report->profile.types & SPAN_TYPES) ? error : read_spans(timeline, report);
}

void timeline_free(struct timeline *timeline)
{
    free(timeline->threads);
    EACH (omissions, &timeline->omissions)
        free(omissions->pauses.items);
    free(timeline->omissions.items);
    tracks_free(&timeline->calls);
    tracks_free(&timeline->critical_path);
    intervals_free(&timeline->operations);
    intervals_free(&timeline->spans);
    series_free(&timeline->series);
}
