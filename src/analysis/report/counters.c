/* The tables of sampled counters. */
#include <string.h>

#include "analysis/report/tables.h"
#include "base/number.h"

/* How many of `unit` one of the counter's is, or 0. */
static double factor_of(const struct trace_name *counter, const char *unit)
{
    if (strcmp(unit, "uJ") == 0 && strcmp(counter->unit, "J") == 0)
        return 1e6;
    return strcmp(counter->unit, unit) == 0 ? 1 : 0;
}

static bool has_summed_unit(const struct trace_name *counter)
{
    return factor_of(counter, "uJ") || factor_of(counter, "bytes");
}

struct tare_map find_counts(const struct report *report)
{
    struct tare_map counts = {0};

    EACH (count, &report->counts.regions)
        *map_at(&counts, count->name,
                tare_hash_text(report->counts.table.counters.items[count->counter].name)) =
            (uintptr_t)count;
    return counts;
}

/* What the region has read of a sampled counter, if that is all of its rise; or NULL. */
static const struct trace_count *whole_count(const struct report *report,
                                             const struct tare_map *counts, uint32_t region,
                                             const struct trace_name *sampled)
{
    const uint64_t *found = tare_map_find(counts, region, tare_hash_text(sampled->text));

    if (!found)
        return NULL;
    const struct trace_count *count = (const void *)*found;
    if (count->calls < report->profile.names[region].regions.calls)
        return NULL;
    const struct trace_counter *counter = &report->counts.table.counters.items[count->counter];
    return count_figures(counter, count, NULL).status ? NULL : count;
}

/* A total is NAN until it has a part. */
static void add_to_total(double *total, double part)
{
    if (isnan(*total))
        *total = 0;
    *total += part;
}

struct region_totals *totals_of_regions(const struct report *report)
{
    const struct tare_map *rises = &report->counters.rises;
    struct region_totals *totals = NEW(struct region_totals, report->trace->names.count);
    struct tare_map counts = find_counts(report);

    for (size_t i = 0; i < report->trace->names.count; i++)
        totals[i] = NO_REGION_TOTALS;
    for (size_t i = 0; i < rises->capacity; i++) {
        const struct tare_map_entry *rise = &rises->entries[i];
        if (!rise->used)
            continue;
        uint32_t region = rise->a;
        const struct trace_name *counter = &report->trace->names.items[rise->b];
        if (!has_summed_unit(counter) || counter->flags & NAME_MIRROR)
            continue;
        const struct trace_count *count = whole_count(report, &counts, region, counter);
        double value = count ? (double)count->total : double_of_bits(rise->value);
        if (factor_of(counter, "uJ"))
            add_to_total(&totals[region].microjoules, factor_of(counter, "uJ") * value);
        else
            add_to_total(&totals[region].bytes, value);
        totals[region].is_interpolated |= !count;
    }
    tare_map_free(&counts);
    return totals;
}

/* Whether a counter goes into the totals of regions, or "" if none of its kind does. */
static const char *in_totals_text(const struct trace_name *counter)
{
    if (counter->flags & NAME_GAUGE || !has_summed_unit(counter))
        return "";
    return counter->flags & NAME_MIRROR ? "no" : "yes";
}

/* A gauge has a least, a mean and a greatest value, and any other counter a total and a rate. */
static void print_series(const struct trace *trace, const struct counter_series *series,
                         struct table_writer *writer)
{
    const struct trace_name *name = &trace->names.items[series->name];
    double seconds = (double)(series->last_time - series->first_time) / 1e9;
    long double total = NAN, rate = NAN, min = NAN, mean = NAN, max = NAN;

    if (name->flags & NAME_GAUGE) {
        min = series->min;
        mean = series->sum / (double)series->samples;
        max = series->max;
    } else {
        total = series->last;
        if (seconds > 0)
            rate = (double)series->last / seconds;
    }
    OWNED *total_text = known_amount_text(total, name->unit, "");
    OWNED *rate_text = known_amount_text(rate, name->unit, "/s");
    OWNED *min_text = known_amount_text(min, name->unit, "");
    OWNED *mean_text = known_amount_text(mean, name->unit, "");
    OWNED *max_text = known_amount_text(max, name->unit, "");
    struct count_text status = status_words(series->status);
    ROW(writer, WORDS(name->text), WORDS(trace->processes.items[series->process].header.host),
        WORDS(name->unit), FIGURE_AS(total_text, total), FIGURE_AS(rate_text, rate),
        FIGURE_AS(min_text, min), FIGURE_AS(mean_text, mean), FIGURE_AS(max_text, max),
        FIGURE(series->samples), WORDS(status.text), WORDS(in_totals_text(name)),
        WORDS(scope_name(sampled_scope(name))));
}

void print_counters(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{"name", "name", COLUMN_TEXT, true},
                                            {.key = "host", .title = "host"},
                                            {.key = "unit"},
                                            {"total", "total", COLUMN_NUMBER, false},
                                            {"per_second", "rate", COLUMN_NUMBER, false},
                                            {"min", "min", COLUMN_NUMBER, false},
                                            {"mean", "mean", COLUMN_NUMBER, false},
                                            {"max", "max", COLUMN_NUMBER, false},
                                            {"samples", "samples", COLUMN_NUMBER, false},
                                            {.key = "status", .title = "status"},
                                            {.key = "in_totals", .title = "in totals"},
                                            {.key = "scope", .title = "of the"},
                                            {0}};

    if (is_csv_of_view(report, writer) && !report->counters.series.count && has_counts(report))
        return; /* the counters by region take its place */
    table_begin(writer, "counters", "Counters", columns);
    EACH (series, &report->counters.series)
        print_series(report->trace, series, writer);
    table_end(writer);
}

bool is_short_for_samples(const struct report *report, uint32_t name)
{
    enum {
        /* Between samples, for a mean call. Only the first and the last are interpolated. */
        INTERVALS_MIN = 4
    };
    const struct sums *sums = &report->profile.names[name].regions;

    return (long double)sums->total <
           INTERVALS_MIN * report->counters.interval * (sums->calls + sums->unseen_calls);
}

/* Of two equal regions, the earlier name counts as longer, so that no order of a map shows. */
static bool is_longer(const struct report *report, uint32_t name, uint32_t other)
{
    int order = COMPARE(report->profile.names[name].regions.total,
                        report->profile.names[other].regions.total);

    return order ? order > 0 : name < other;
}

void tell_short_for_samples(const struct report *report)
{
    const struct tare_map *rises = &report->counters.rises;
    const struct trace_name *names = report->trace->names.items;
    struct tare_map counts = find_counts(report);
    uint32_t longest = TRACE_NO_NAME;

    for (size_t i = 0; i < rises->capacity; i++) {
        uint32_t name = rises->entries[i].a;
        if (!rises->entries[i].used || !is_short_for_samples(report, name) ||
            tare_map_find(&counts, name, tare_hash_text(names[rises->entries[i].b].text)))
            continue;
        if (longest == TRACE_NO_NAME || is_longer(report, name, longest))
            longest = name;
    }
    tare_map_free(&counts);
    if (longest != TRACE_NO_NAME)
        tare_log("regions such as \"%.100s\" are too short for a sample every %s, so their shares "
                 "of the counters are not shown; `tare record --region-events` measures them",
                 names[longest].text, tare_format_duration(report->counters.interval).text);
}
