#include "analysis/report/report.h"

#include <inttypes.h>

#include "analysis/edges/fan_out.h"
#include "analysis/openmp.h"
#include "analysis/output/text.h"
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
    struct fan_out fan_out = {0};

    report->exchange.trace = report->sites.trace = report->trace;
    fan_out_add(&fan_out, exchange_consumer(&report->exchange));
    if (report->views & VIEW_CAUSES)
        fan_out_add(&fan_out, causes_consumer(&report->causes, report->trace, &report->clocks));
    if (report->views & VIEW_SITES)
        fan_out_add(&fan_out, sites_consumer(&report->sites));
    struct edge_consumer consumer = fan_out_consumer(&fan_out);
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

static int read_code_and_causes(struct report *report)
{
    struct code_samples samples;
    int error = code_samples_read(&samples, report->trace);

    report->hot.by_region = true;
    if (!error && report->views & VIEW_CODE)
        error = hot_code_sum(&report->hot, report->trace, &samples);
    if (!error && report->views & VIEW_CAUSES && !is_summary(report->trace))
        error = causes_find(&report->causes, &samples);
    code_samples_free(&samples);
    return error;
}

int report_read(struct report *report)
{
    struct trace *trace = report->trace;
    struct profile *profile = &report->profile;

    clocks_open(&report->clocks, trace);
    int error = report->views & (VIEW_RANKS | VIEW_TRAFFIC | VIEW_SUMMARY | VIEW_CAUSES |
                                 VIEW_SITES | VIEW_EFFICIENCY)
                    ? read_messages(report)
                    : 0;
    if (is_root() && is_summary(trace) && report->views & (VIEW_TREE | VIEW_OPENMP))
        tare_log(
            "a summary has neither call paths nor teams; --flat and --threads show its totals");
    if (!error && report->views & (VIEW_CODE | VIEW_CAUSES))
        error = read_code_and_causes(report);
    if (!error && report->views & VIEW_SITES)
        error = sites_read(&report->sites);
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

/* Every table, in the order in which they are shown. */
static const struct report_table {
    const char *key;
    void (*print)(const struct report *report, struct page *page);
    unsigned view, other_views;
    bool in_csv; /* without being picked */
} tables[] = {{"run", print_run, VIEW_SUMMARY, 0, false},
              {"time", print_time, VIEW_EFFICIENCY, 0, false},
              {"efficiency", print_efficiency, VIEW_EFFICIENCY, 0, true},
              {"placement", print_placement, VIEW_EFFICIENCY, 0, false},
              {"functions", print_functions, VIEW_CODE, 0, false},
              {"code", print_code, VIEW_CODE, 0, true},
              {"causes", print_causes, VIEW_CAUSES, 0, true},
              {"regions", print_regions, VIEW_FLAT, 0, true},
              {"spans", print_spans, VIEW_FLAT, 0, false},
              {"switched_off", print_switched_off, VIEW_FLAT, VIEW_TREE | VIEW_THREADS, false},
              {"points", print_points, VIEW_FLAT, 0, false},
              {"tree", print_tree, VIEW_TREE, 0, true},
              {"threads", print_threads, VIEW_THREADS, 0, true},
              {"counters", print_counters, VIEW_COUNTERS, VIEW_SUMMARY, true},
              {"region_counters", print_region_counters, VIEW_COUNTERS, VIEW_FLAT, true},
              {"thread_counters", print_thread_counters, VIEW_THREADS, 0, true},
              {"openmp", print_teams, VIEW_OPENMP, 0, true},
              {"barriers", print_barriers, VIEW_OPENMP, 0, false},
              {"over_ranks", print_over_ranks, VIEW_RANKS, VIEW_SUMMARY, false},
              {"ranks", print_ranks, VIEW_RANKS, VIEW_SUMMARY, true},
              {"missing_ranks", print_missing_ranks, VIEW_RANKS, VIEW_SUMMARY, false},
              {"sites", print_sites, VIEW_SITES, 0, true},
              {"traffic", print_traffic, VIEW_TRAFFIC, VIEW_SUMMARY, true}};

int report_pick_table(struct report *report, const char *key)
{
    const char *keys[COUNT_OF(tables)];

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        keys[i] = tables[i].key;
        if (strcasecmp(key, keys[i]) == 0) {
            report->only = &tables[i];
            report->views = tables[i].view;
            return 0;
        }
    }
    OWNED *choices = text_joined(keys, COUNT_OF(keys), ", ");
    tare_log("there is no table '%.100s'; choose from %s", key, choices);
    return -EINVAL;
}

static bool is_shown(const struct report_table *table, const struct report *report,
                     const struct page *page)
{
    if (report->only)
        return table == report->only;
    return (table->view | table->other_views) & report->views &&
           (table->in_csv || page->format != TABLE_CSV);
}

static void print_tables(const void *report, struct page *page)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (is_shown(&tables[i], report, page))
            tables[i].print(report, page);
}

int report_check_sort(const struct report *report, const struct page *page)
{
    return page_check_sort(page, print_tables, report);
}

void report_print(const struct report *report, struct page *page)
{
    print_tables(report, page);
    page_end(page);
    if (report->views & VIEW_EFFICIENCY)
        tell_oversubscription(report);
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
    hot_code_free(&report->hot);
    causes_free(&report->causes);
    sites_free(&report->sites);
    free(report->teams);
}
