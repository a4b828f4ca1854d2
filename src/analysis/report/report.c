#include "analysis/report/report.h"

#include <inttypes.h>

#include "analysis/openmp.h"
#include "analysis/spans.h"
#include "base/number.h"
#include "format/openmp.h"

static int by_weight(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;

    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->index, b->index);
}

void rank_heaviest_first(ranking *list)
{
    SORT(list, by_weight);
}

static void add_span(void *profile, const struct span *span)
{
    struct name_profile *name = &((struct profile *)profile)->names[span->name];

    name->spans.calls++;
    name->spans.unfinished += span->unfinished;
    if (span->unfinished)
        return;
    name->spans.total += (uint64_t)(span->end - span->begin);
    spread_add(&name->span_spread, span->end - span->begin);
}

static int read_messages(struct report *report)
{
    report->exchange.trace = report->trace;
    struct edge_consumer consumer = exchange_consumer(&report->exchange);
    int error = clocks_align(&report->clocks, report->trace, &consumer);

    exchange_collect(&report->exchange);
    return error;
}

static int read_spans(struct report *report)
{
    struct spans spans = {.trace = report->trace, .context = &report->profile, .closed = add_span};
    int error = 0;

    EACH_IN_SHARE (i, report->trace)
        error = error ? error
                      : spans_read(&spans, read_process(report->trace, i, MATCHING_TYPES, NULL));
    spans_finish(&spans);
    spans_log_faults(&spans);
    report->span_faults = spans.faults;
    return shares_agree(error);
}

int report_read(struct report *report)
{
    struct trace *trace = report->trace;
    struct profile *profile = &report->profile;

    clocks_open(&report->clocks, trace);
    int error =
        report->views & (VIEW_RANKS | VIEW_TRAFFIC | VIEW_SUMMARY) ? read_messages(report) : 0;
    if (is_root() && is_summary(trace) && report->views & (VIEW_TREE | VIEW_OPENMP))
        tare_log(
            "a summary has neither call paths nor teams; --flat and --threads show its totals");
    profile->by_thread = report->views & VIEW_THREADS;
    profile->by_path = report->views & VIEW_TREE;
    error = error ? error : profile_read(profile, trace);
    if (!error && profile->types & SPAN_TYPES)
        error = read_spans(report);
    if (!error)
        profile_collect(profile, trace);
    if (!error && profile->types & TRACE_TYPE(TRACE_SAMPLE))
        error = counters_read(&report->counters, trace);
    if (!error)
        error = counts_read(&report->counts, trace);
    report->teams = NEW(struct team_profile, trace->names.count);
    if (!error && report->views & VIEW_OPENMP && profile->types & TRACE_TYPE(OPENMP_MEMBER))
        error = openmp_read(report->teams, trace);
    return error;
}

static void print_run(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{"duration_ns", "duration", COLUMN_NS, false},
                                            {"processes", "processes", COLUMN_NUMBER, false},
                                            {"threads", "threads", COLUMN_NUMBER, false},
                                            {"events", "events", COLUMN_NUMBER, false},
                                            {.key = "dropped", .type = COLUMN_NUMBER},
                                            {"bytes", "size", COLUMN_BYTES, false},
                                            {.key = "command", .title = "command"},
                                            {0}};
    const struct trace *trace = report->trace;
    const char *command = NULL;
    uint64_t processes = 0, threads = 0, dropped = 0;
    bool compensated = false;

    EACH (process, &trace->processes) {
        dropped += process->header.dropped;
        compensated |= process->header.flags & FILE_COMPENSATED;
        if (is_sampler(process))
            continue;
        processes++;
        threads += process->thread_count;
        command = command ? command : trace_property(process, "command");
    }
    EACH (thread, &trace->threads)
        dropped += thread->dropped;
    bool has_events = !is_summary(trace);
    table_begin(page, "run",
                compensated  ? "Run, with tare's overhead taken off"
                : has_events ? "Run"
                             : "Run, as a summary",
                columns);
    ROW(page, FIGURE(report->clocks.end), FIGURE(processes), FIGURE(threads),
        FIGURE(has_events ? (long double)report->profile.events : NAN), FIGURE(dropped),
        FIGURE(trace->bytes), WORDS(command));
    table_end(page);
}

void report_print(const struct report *report, struct page *page)
{
    static const struct {
        void (*print)(const struct report *report, struct page *page);
        unsigned views;
        bool in_csv;
    } tables[] = {{print_run, VIEW_SUMMARY, false},
                  {print_flat, VIEW_FLAT, true},
                  {print_switched_off, VIEW_FLAT | VIEW_TREE | VIEW_THREADS, false},
                  {print_points, VIEW_FLAT, false},
                  {print_tree, VIEW_TREE, true},
                  {print_threads, VIEW_THREADS, true},
                  {print_counters, VIEW_COUNTERS | VIEW_SUMMARY, true},
                  {print_region_counters, VIEW_COUNTERS | VIEW_FLAT, true},
                  {print_thread_counters, VIEW_THREADS, true},
                  {print_teams, VIEW_OPENMP, true},
                  {print_barriers, VIEW_OPENMP, false},
                  {print_over_ranks, VIEW_RANKS | VIEW_SUMMARY, false},
                  {print_ranks, VIEW_RANKS | VIEW_SUMMARY, true},
                  {print_missing_ranks, VIEW_RANKS | VIEW_SUMMARY, false},
                  {print_traffic, VIEW_TRAFFIC | VIEW_SUMMARY, true}};

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (tables[i].views & report->views && (tables[i].in_csv || page->format != TABLE_CSV))
            tables[i].print(report, page);
    page_end(page);
    if (is_for_people(page) && report->views & (VIEW_FLAT | VIEW_COUNTERS))
        tell_short_shares(report);
    if (is_for_people(page) && report->views & (VIEW_FLAT | VIEW_COUNTERS | VIEW_THREADS))
        tell_short_counts(report);
}

void report_free(struct report *report)
{
    profile_free(&report->profile, report->trace);
    counters_free(&report->counters);
    counts_free(&report->counts);
    exchange_free(&report->exchange);
    clocks_close(&report->clocks);
    free(report->teams);
}
