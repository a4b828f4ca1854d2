#include "analysis/report/overview.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/spans.h"

enum {
    BOXES_MAX = 200000,
    DEPTH_MAX = 32,
    SPAN_LANES = 8,
    PLOT_SLICES = 2000
};

struct drawing {
    struct overview *overview;
    const struct trace *trace;
    int64_t end;
    struct tare_map rows, plots; /* -> index + 1 */
    size_t boxes;
};

static bool absorb(struct box *box, struct box next, int64_t resolution)
{
    if (next.end - box->begin > resolution && next.begin >= box->end)
        return false;
    if (next.longest > box->longest) {
        box->longest = next.longest;
        box->name = next.name;
    }
    box->end = MAX(box->end, next.end);
    box->count += next.count;
    return true;
}

static void coarsen(struct drawing *drawing)
{
    struct overview *overview = drawing->overview;

    overview->resolution = 2 * overview->resolution + 1;
    drawing->boxes = 0;
    EACH (row, &overview->rows) {
        size_t kept = 0;
        EACH (box, &row->boxes)
            if (!kept || !absorb(&row->boxes.items[kept - 1], *box, overview->resolution))
                row->boxes.items[kept++] = *box;
        drawing->boxes += row->boxes.count = kept;
        /* Rows that are finished would keep all that they once needed. */
        row->boxes.items = must(reallocarray(row->boxes.items, kept + 1, sizeof(struct box)));
        row->boxes.capacity = kept;
    }
}

static struct row *row_at(struct drawing *drawing, uint32_t thread, uint32_t level, bool of_spans)
{
    uint64_t *index = map_at(&drawing->rows, thread, 2 * level + of_spans);

    if (!*index) {
        *PUSH(&drawing->overview->rows) =
            (struct row){.thread = thread, .level = level, .of_spans = of_spans};
        *index = drawing->overview->rows.count;
    }
    return &drawing->overview->rows.items[*index - 1];
}

static void add_box(struct drawing *drawing, struct row *row, uint32_t name, int64_t begin,
                    int64_t end)
{
    struct box box = {begin, end, end - begin, 1, name};

    if (row->boxes.count &&
        absorb(&row->boxes.items[row->boxes.count - 1], box, drawing->overview->resolution))
        return;
    *PUSH(&row->boxes) = box;
    drawing->boxes++;
    while (drawing->boxes > BOXES_MAX + 2 * drawing->overview->rows.count)
        coarsen(drawing);
}

static void add_span(void *context, const struct span *span)
{
    struct drawing *drawing = context;
    uint32_t first_thread = process_of_thread(drawing->trace, span->begin_thread)->first_thread;
    struct row *row = NULL;

    for (uint32_t lane = 0; lane < SPAN_LANES; lane++) {
        row = row_at(drawing, first_thread, lane, true);
        if (!row->boxes.count || row->boxes.items[row->boxes.count - 1].end <= span->begin)
            break;
    }
    add_box(drawing, row, span->name, span->begin, span->end);
}

static void add_point(struct drawing *drawing, const struct trace_event *event)
{
    uint32_t process = drawing->trace->threads.items[event->thread].process;
    uint64_t *index = map_at(&drawing->plots, process, event->name);
    int64_t slice = drawing->end / PLOT_SLICES + 1;
    bool sample = event->type == TRACE_SAMPLE;

    if (!sample && !isfinite(event->value))
        return;
    *index = *index ? *index : drawing->overview->plots.count + 1;
    struct plot *plot = AT(&drawing->overview->plots, *index - 1);
    *plot = (struct plot){process, event->name,
                          sample && !(drawing->trace->names.items[event->name].flags & NAME_GAUGE),
                          plot->points};
    plot->points.count -=
        plot->points.count > 1 &&
        plot->points.items[plot->points.count - 1].time / slice == event->time / slice;
    *PUSH(&plot->points) =
        (struct plot_point){event->time, sample ? (double)event->sample : event->value};
}

static void visit(void *drawing, const struct trace_event *event)
{
    if (event->type == TRACE_END && event->depth < DEPTH_MAX)
        add_box(drawing, row_at(drawing, event->thread, event->depth, false), event->name,
                event->begin, event->time);
    else if (event->type == TRACE_SAMPLE || event->type == TRACE_VALUE)
        add_point(drawing, event);
}

static int by_place(const void *left, const void *right)
{
    const struct row *a = left, *b = right;

    return a->thread != b->thread       ? COMPARE(a->thread, b->thread)
           : a->of_spans != b->of_spans ? COMPARE(b->of_spans, a->of_spans)
                                        : COMPARE(a->level, b->level);
}

int overview_read(struct overview *overview, struct trace *trace, const struct clocks *clocks,
                  bool has_spans)
{
    struct drawing drawing = {.overview = overview, .trace = trace, .end = clocks->end};
    struct spans spans = {
        .trace = trace, .end = clocks->end, .context = &drawing, .closed = add_span};
    struct trace_selection selection = {TRACE_TYPE(TRACE_END) | POINT_TYPES,
                                        .clocks = clocks->by_process};
    int error = trace_pass(trace_read(trace, selection), visit, &drawing);

    selection.types = MATCHING_TYPES;
    if (!error && has_spans)
        error = spans_read(&spans, trace_read(trace, selection));
    spans_finish(&spans);
    SORT(&overview->rows, by_place);
    tare_map_free(&drawing.rows);
    tare_map_free(&drawing.plots);
    return error;
}

void overview_free(struct overview *overview)
{
    EACH (row, &overview->rows)
        free(row->boxes.items);
    EACH (plot, &overview->plots)
        free(plot->points.items);
    free(overview->rows.items);
    free(overview->plots.items);
}
