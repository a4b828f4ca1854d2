/* The tables of regions, spans, marks and values. */
#include "analysis/report/tables.h"
#include "format/openmp.h"

/* clang-format off */
#define SUM_COLUMNS \
    {"name", "name", COLUMN_TEXT, true}, {"calls", "calls", COLUMN_NUMBER, false}, \
    {"total_ns", "total", COLUMN_NS, false}, {"self_ns", "self", COLUMN_NS, false}, \
    {"corrected_ns", "corrected", COLUMN_NS, false}, \
    {"unfinished", "unfinished", COLUMN_NUMBER, false}
#define SUM_CELLS(shown) \
    FIGURE((shown).calls), FIGURE((shown).total), FIGURE((shown).self), FIGURE((shown).corrected), \
    RARE_COUNT((shown).unfinished)
/* clang-format on */

static double corrected(struct sums sums)
{
    return sums.overhead > sums.total ? 0 : (double)(sums.total - sums.overhead);
}

/* NAN for what was not measured. */
struct shown_sums {
    long double calls, total, self, corrected;
    uint64_t unfinished;
};

static struct shown_sums shown_of(const struct report *report, uint32_t index, struct sums sums)
{
    const struct trace_name *name = &report->trace->names.items[index];
    struct shown_sums shown = {.calls = NAN, .total = NAN, .self = NAN, .corrected = NAN};

    if (report->profile.partial[index])
        return shown;
    shown.calls = sums.calls + rintl(sums.unseen_calls);
    shown.unfinished = sums.unfinished;
    /* A summary has no time for a call that began at the last event before a kill. */
    if (openmp_is_untimed(name->text, sums.total) ||
        (!sums.total && sums.unfinished && is_summary(report->trace)))
        return shown;
    shown.total = sums.total;
    shown.corrected = corrected(sums);
    bool may_run_unseen_tasks = report->profile.lacks_tasks && name->kind == KIND_OMP_SYNC;
    if (!sums.around_samples && !may_run_unseen_tasks)
        shown.self = sums.self;
    return shown;
}

static double percentile(const struct spread *spread, int percent)
{
    double min = (double)spread->min, max = (double)spread->max;

    if (!spread->has_limits || spread->has_runs)
        return NAN;
    if (percent == 0)
        return min;
    if (percent == 100)
        return max;
    if (!spread->histogram)
        return NAN;
    return fmin(fmax(histogram_percentile(spread->histogram, percent), min), max);
}

static const char *note_on_totals(struct region_totals totals)
{
    if (isnan(totals.microjoules) && isnan(totals.bytes))
        return "";
    return totals.is_interpolated ? "node-wide estimate" : "node-wide";
}

static ranking longest_first(const struct report *report, bool spans)
{
    ranking order = {0};

    for (uint32_t i = 0; i < report->trace->names.count; i++) {
        const struct sums *sums =
            spans ? &report->profile.names[i].spans : &report->profile.names[i].regions;
        if (sums->calls && !report->profile.partial[i])
            *PUSH(&order) = (struct ranked){i, (double)sums->total};
    }
    rank_heaviest_first(&order);
    return order;
}

static void print_names(const struct report *report, struct table_writer *writer, bool spans)
{
    static const struct spread no_spread;
    const struct trace *trace = report->trace;
    struct region_totals *all_totals = totals_of_regions(report);
    ranking order = longest_first(report, spans);

    EACH (row, &order) {
        const struct name_profile *name = &report->profile.names[row->index];
        const struct spread *spread = spans ? &name->span_spread : &name->region_spread;
        struct sums sums = spans ? name->spans : name->regions;
        const char *text = trace->names.items[row->index].text;
        if (openmp_is_untimed(text, sums.total))
            spread = &no_spread;
        struct shown_sums shown = shown_of(report, row->index, sums);
        struct region_totals totals = all_totals[row->index];
        if (spans || (totals.is_interpolated && is_for_people(writer) &&
                      is_short_for_samples(report, row->index)))
            totals = NO_REGION_TOTALS;
        if (spans) { /* they do not nest */
            shown.self = NAN;
            shown.corrected = NAN;
        }
        ROW(writer, WORDS(text), SUM_CELLS(shown), WORDS(spans ? "span" : "region"),
            FIGURE(percentile(spread, 0)), FIGURE(percentile(spread, 50)),
            FIGURE(percentile(spread, 90)), FIGURE(percentile(spread, 99)),
            FIGURE(percentile(spread, 100)), FIGURE(totals.microjoules / 1e6),
            FIGURE(rint(totals.bytes)), ESTIMATE_CELL(sums.is_estimate),
            FIGURE_AS(note_on_totals(totals), totals.is_interpolated));
    }
    free(order.items);
    free(all_totals);
}

static const struct column flat_columns[] = {SUM_COLUMNS,
                                             {.key = "kind"},
                                             {"min_ns", "min", COLUMN_NS, false},
                                             {"p50_ns", "p50", COLUMN_NS, false},
                                             {"p90_ns", "p90", COLUMN_NS, false},
                                             {"p99_ns", "p99", COLUMN_NS, false},
                                             {"max_ns", "max", COLUMN_NS, false},
                                             {"joules", "joules", COLUMN_NUMBER, false},
                                             {"bytes", "bytes", COLUMN_BYTES, false},
                                             ESTIMATE_COLUMN,
                                             {"interpolated", "counters", COLUMN_NUMBER, false},
                                             {0}};

void print_regions(const struct report *report, struct table_writer *writer)
{
    table_begin(writer, "regions", "Regions", flat_columns);
    print_names(report, writer, false);
    if (is_csv_of_view(report, writer))
        print_names(report, writer, true);
    table_end(writer);
}

/* A worker's life and idling would always come first, and say nothing. */
static bool is_worth_a_look(const struct trace_name *name, bool all_kinds)
{
    if (name->kind == KIND_USER || name->kind == KIND_FUNCTION)
        return true;
    return all_kinds && !openmp_name_is(name->text, OPENMP_THREAD) &&
           !openmp_name_is(name->text, OPENMP_IDLE) &&
           !openmp_name_is(name->text, OPENMP_IMPLICIT_TASK);
}

void print_regions_briefly(const struct report *report, struct table_writer *writer, bool all_kinds)
{
    static const struct column columns[] = {SUM_COLUMNS, ESTIMATE_COLUMN, {0}};
    const struct trace_name *names = report->trace->names.items;
    ranking order = longest_first(report, false);

    table_begin(writer, "regions", "Regions", columns);
    EACH (row, &order) {
        struct sums sums = report->profile.names[row->index].regions;
        struct shown_sums shown = shown_of(report, row->index, sums);
        if (is_worth_a_look(&names[row->index], all_kinds))
            ROW(writer, WORDS(names[row->index].text), SUM_CELLS(shown),
                ESTIMATE_CELL(sums.is_estimate));
    }
    table_end(writer);
    free(order.items);
}

void print_spans(const struct report *report, struct table_writer *writer)
{
    table_begin(writer, "spans", "Spans", flat_columns);
    print_names(report, writer, true);
    table_end(writer);
}

void print_switched_off(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{"name", "name", COLUMN_TEXT, true},
                                            {"timed_calls", "calls timed", COLUMN_NUMBER, false},
                                            {"self_ns", "their self", COLUMN_NS, false},
                                            {0}};
    ranking order = {0};

    for (uint32_t i = 0; i < report->trace->names.count; i++)
        if (report->trace->names.items[i].flags & NAME_SWITCHED_OFF)
            *PUSH(&order) = (struct ranked){i, (double)report->profile.names[i].regions.calls};
    rank_heaviest_first(&order);
    table_begin(
        writer, "switched_off",
        "Switched off to keep the budget (later calls count as the self time of what was open)",
        columns);
    EACH (row, &order) {
        struct sums sums = report->profile.names[row->index].regions;
        ROW(writer, WORDS(report->trace->names.items[row->index].text), FIGURE(sums.calls),
            FIGURE(sums.calls ? (long double)sums.self : NAN));
    }
    table_end(writer);
    free(order.items);
}

static void print_values(struct table_writer *writer, const char *name, struct value_sums values)
{
    ROW(writer, WORDS(name), WORDS("value"), FIGURE(values.count + values.not_finite),
        FIGURE(values.count ? values.min : NAN),
        FIGURE(values.count ? (double)(values.sum / values.count) : NAN),
        FIGURE(values.count ? values.max : NAN), RARE_COUNT(values.not_finite));
}

void print_points(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{"name", "name", COLUMN_TEXT, true},
                                            {.key = "kind", .title = "kind"},
                                            {"count", "count", COLUMN_NUMBER, false},
                                            {"min", "min", COLUMN_NUMBER, false},
                                            {"mean", "mean", COLUMN_NUMBER, false},
                                            {"max", "max", COLUMN_NUMBER, false},
                                            {"not_finite", "NaN or infinite", COLUMN_NUMBER, false},
                                            {0}};
    uint64_t not_finite = 0;

    table_begin(writer, "points", "Marks and values", columns);
    for (size_t i = 0; i < report->trace->names.count; i++) {
        const struct name_profile *name = &report->profile.names[i];
        const char *text = report->trace->names.items[i].text;
        if (name->marks)
            ROW(writer, WORDS(text), WORDS("mark"), FIGURE(name->marks), FIGURE(NAN), FIGURE(NAN),
                FIGURE(NAN), WORDS(""));
        if (name->values.count || name->values.not_finite)
            print_values(writer, text, name->values);
        not_finite += name->values.not_finite;
    }
    table_end(writer);
    if (not_finite)
        tare_log(
            "values that are NaN or infinite are counted, but are in no min, mean or max: %llu",
            (unsigned long long)not_finite);
}

/* Lightest first, so that the heaviest is on top. */
static void push_children(ranking *stack, const struct call_path *paths, uint32_t parent)
{
    size_t first = stack->count;

    for (uint32_t child = paths[parent].first_child; child; child = paths[child].next_sibling)
        *PUSH(stack) = (struct ranked){child, -(double)paths[child].sums.total};
    if (stack->count > first)
        rank_heaviest_first(&(ranking){stack->items + first, stack->count - first, 0});
}

void print_tree(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {SUM_COLUMNS,
                                            {.key = "depth", .type = COLUMN_NUMBER},
                                            ESTIMATE_COLUMN,
                                            {.key = "path", .type = COLUMN_PATH},
                                            {0}};
    const struct call_path *paths = report->profile.tree.paths.items;
    ranking stack = {0};

    table_begin(writer, "tree", "Call tree", columns);
    if (paths)
        push_children(&stack, paths, 0);
    while (stack.count) {
        const struct call_path *path = &paths[stack.items[--stack.count].index];
        const char *text = report->trace->names.items[path->name].text;
        struct shown_sums shown = shown_of(report, path->name, path->sums);
        ROW(writer, {.text = text, .number = NAN, .indent = (int)path->depth - 1}, SUM_CELLS(shown),
            FIGURE(path->depth - 1), ESTIMATE_CELL(path->sums.is_estimate), WORDS(text));
        push_children(&stack, paths, path - paths);
    }
    table_end(writer);
    free(stack.items);
}

static int by_thread_and_total(const void *left, const void *right)
{
    const struct thread_profile *a = left, *b = right;

    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(b->sums.total, a->sums.total);
}

void print_threads(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{.key = "process", .title = "process"},
                                            {.key = "thread", .title = "thread"},
                                            SUM_COLUMNS,
                                            ESTIMATE_COLUMN,
                                            {0}};
    const struct trace *trace = report->trace;

    SORT(&report->profile.threads, by_thread_and_total);
    table_begin(writer, "threads", "Threads", columns);
    EACH (row, &report->profile.threads) {
        struct shown_sums shown = shown_of(report, row->name, row->sums);
        if (!report->profile.partial[row->name])
            ROW(writer, WORDS(process_of_thread(trace, row->thread)->label),
                WORDS(trace->threads.items[row->thread].label),
                WORDS(trace->names.items[row->name].text), SUM_CELLS(shown),
                ESTIMATE_CELL(row->sums.is_estimate));
    }
    table_end(writer);
}
