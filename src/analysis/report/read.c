/* Reads what the views of a report need. */
#include "analysis/edges/fan_out.h"
#include "analysis/openmp.h"
#include "analysis/report/report.h"
#include "analysis/spans.h"

/* The views that need each part of the analysis. */
enum {
    NEED_CAUSES = VIEW_CAUSES | VIEW_ANSWERS,
    NEED_HOT_CODE = VIEW_CODE | VIEW_ANSWERS | VIEW_SUMMARY,
    NEED_MESSAGES =
        VIEW_RANKS | VIEW_TRAFFIC | VIEW_SUMMARY | VIEW_SITES | VIEW_EFFICIENCY | NEED_CAUSES,
    NEED_NO_PROFILE = VIEW_CODE | VIEW_CAUSES
};

/* Whether the user has asked for the views. The default report and the HTML page show what the
 * trace has, and do not complain about the rest. */
static bool has_chosen_views(const struct report *report)
{
    return report->views != VIEW_DEFAULT && !report->page_edges;
}

static void add_span(void *context, const struct span *span)
{
    struct profile *profile = context;
    struct name_profile *name = &profile->names[span->name];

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

    report->mpi_sums.trace = report->trace;
    report->sites.trace = report->trace;
    fan_out_add(&fan_out, mpi_sums_consumer(&report->mpi_sums));
    if (report->views & NEED_CAUSES)
        fan_out_add(&fan_out, causes_consumer(&report->causes, report->trace, &report->clocks));
    if (report->views & VIEW_SITES)
        fan_out_add(&fan_out, sites_consumer(&report->sites));
    if (report->page_edges)
        fan_out_add(&fan_out, *report->page_edges);
    struct edge_consumer consumer = fan_out_consumer(&fan_out);
    int error = clocks_align(&report->clocks, report->trace, &consumer);

    mpi_sums_collect(&report->mpi_sums);
    return error;
}

static int read_spans(struct report *report)
{
    struct spans spans = {.trace = report->trace, .context = &report->profile, .closed = add_span};
    int error = 0;

    EACH_IN_PARTITION (i, report->trace)
        if (!error)
            error = spans_read(&spans, read_process(report->trace, i, MATCHING_TYPES, NULL));
    spans_finish(&spans);
    spans_log_faults(&spans);
    report->span_faults = spans.faults;
    return partitions_agree(error);
}

/* The causes need room for temporary files. Without that, a first look still shows the rest; only a
 * damaged trace makes it fail. */
static int read_causes(struct report *report, const struct code_samples *samples)
{
    int error = causes_find(&report->causes, samples);

    if (!error || error == -EBADMSG || has_chosen_views(report))
        return error;
    if (is_root())
        tare_log("the causes of waiting are left out");
    return 0;
}

static int read_code_and_causes(struct report *report)
{
    struct code_samples samples;
    int error = code_samples_read(&samples, report->trace);

    report->hot.by_region = report->views & (VIEW_CODE | VIEW_ANSWERS);
    if (!error && report->views & NEED_HOT_CODE)
        error = hot_code_sum(&report->hot, report->trace, &samples);
    if (!error && report->views & NEED_CAUSES && !is_summary(report->trace))
        error = read_causes(report, &samples);
    if (!error && is_root() && has_chosen_views(report) && report->views & VIEW_CODE &&
        !samples.facts.samples)
        tare_log("the trace has no samples of hot code; see --sample in tare-record(1)");
    code_samples_free(&samples);
    return error;
}

static void tell_limits_of_summary(unsigned views)
{
    if (views & (VIEW_TREE | VIEW_OPENMP))
        tare_log(
            "a summary has neither call paths nor teams; --flat and --threads show its totals");
    if (views & VIEW_CAUSES)
        tare_log("a summary has no single waits, so their causes are not known");
}

static int read_profile(struct report *report)
{
    struct trace *trace = report->trace;
    struct profile *profile = &report->profile;

    profile->by_thread = report->views & VIEW_THREADS;
    profile->by_path = report->views & VIEW_TREE;
    int error = profile_read(profile, trace);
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

int report_read(struct report *report)
{
    unsigned views = report->views;

    clocks_open(&report->clocks, report->trace);
    int error = views & NEED_MESSAGES ? read_messages(report) : 0;
    if (is_root() && has_chosen_views(report) && is_summary(report->trace))
        tell_limits_of_summary(views);
    if (!error && views & (NEED_HOT_CODE | NEED_CAUSES))
        error = read_code_and_causes(report);
    if (!error && views & VIEW_SITES)
        error = sites_read(&report->sites);
    if (!error && views & ~NEED_NO_PROFILE)
        error = read_profile(report);
    return error;
}

void report_free(struct report *report)
{
    profile_free(&report->profile, report->trace);
    counters_free(&report->counters);
    counts_free(&report->counts);
    mpi_sums_free(&report->mpi_sums);
    clocks_close(&report->clocks);
    hot_code_free(&report->hot);
    causes_free(&report->causes);
    sites_free(&report->sites);
    free(report->teams);
}
