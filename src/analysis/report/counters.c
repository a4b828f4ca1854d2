/* The tables of sampled counters. */
#include <string.h>

#include "analysis/report/report.h"
#include "base/number.h"

/* How many of `unit` one of the counter's is, or 0. */
static double factor_of(const struct trace_name *counter, const char *unit)
{
    if (strcmp(unit, "uJ") == 0 && strcmp(counter->unit, "J") == 0)
        return 1e6;
    return strcmp(counter->unit, unit) == 0;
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
                                             const struct tare_map *counts,
                                             const struct tare_map_entry *rise)
{
    const uint64_t *found =
        tare_map_find(counts, rise->a, tare_hash_text(report->trace->names.items[rise->b].text));
    const struct trace_count *count = found ? (const void *)*found : NULL;

    return count && count->calls >= report->profile.names[rise->a].regions.calls &&
                   !count_figures(&report->counts.table.counters.items[count->counter], count, NULL)
                        .status
               ? count
               : NULL;
}

struct region_totals *totals_of_regions(const struct report *report)
{
    const struct tare_map *rises = &report->counters.rises;
    size_t names = report->trace->names.count;
    struct region_totals *totals = NEW(struct region_totals, names);
    bool *has_energy = NEW(bool, names), *has_bytes = NEW(bool, names);
    struct tare_map counts = find_counts(report);

    for (size_t i = 0; i < rises->capacity; i++) {
        const struct tare_map_entry *rise = &rises->entries[i];
        const struct trace_name *counter = rise->used ? &report->trace->names.items[rise->b] : NULL;
        double microjoules = counter ? factor_of(counter, "uJ") : 0;
        if (!counter || counter->flags & NAME_MIRROR ||
            !(microjoules || factor_of(counter, "bytes")))
            continue;
        const struct trace_count *count = whole_count(report, &counts, rise);
        double value = count ? (double)count->total : double_of_bits(rise->value);
        if (microjoules)
            totals[rise->a].microjoules += microjoules * value;
        else
            totals[rise->a].bytes += value;
        (microjoules ? has_energy : has_bytes)[rise->a] = true;
        totals[rise->a].is_interpolated |= !count;
    }
    for (size_t i = 0; i < names; i++) {
        totals[i].microjoules = has_energy[i] ? totals[i].microjoules : NAN;
        totals[i].bytes = has_bytes[i] ? totals[i].bytes : NAN;
    }
    tare_map_free(&counts);
    free(has_energy);
    free(has_bytes);
    return totals;
}

static void print_series(const struct trace *trace, const struct counter_series *series,
                         struct table_writer *writer)
{
    const struct trace_name *name = &trace->names.items[series->name];
    bool gauge = name->flags & NAME_GAUGE;
    double seconds = (double)(series->last_time - series->first_time) / 1e9;
    long double figures[] = {gauge ? NAN : (long double)series->last,
                             gauge || !(seconds > 0) ? NAN : (double)series->last / seconds,
                             gauge ? (long double)series->min : NAN,
                             gauge ? series->sum / (double)series->samples : NAN,
                             gauge ? (long double)series->max : NAN};
    bool summable = !gauge && (factor_of(name, "uJ") || factor_of(name, "bytes"));
    struct count_text status = status_words(series->status);
    struct cell cells[] = {WORDS(name->text),
                           WORDS(trace->processes.items[series->process].header.host),
                           WORDS(name->unit),
                           [3 + COUNT_OF(figures)] = FIGURE(series->samples),
                           WORDS(status.text),
                           WORDS(!summable                   ? ""
                                 : name->flags & NAME_MIRROR ? "no"
                                                             : "yes"),
                           WORDS(scope_name(sampled_scope(name)))};

    for (size_t i = 0; i < COUNT_OF(figures); i++)
        cells[3 + i] = (struct cell){
            isnan(figures[i]) ? NULL : amount_text(figures[i], name->unit, i == 1 ? "/s" : ""),
            figures[i], 0};
    table_row(writer, cells);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        free((char *)cells[3 + i].text);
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

    if (writer->format == TABLE_CSV && !report->only && !report->counters.series.count &&
        has_counts(report))
        return;
    table_begin(writer, "counters", "Counters", columns);
    EACH (series, &report->counters.series)
        print_series(report->trace, series, writer);
    table_end(writer);
}

bool is_short_for_samples(const struct report *report, uint32_t name)
{
    enum {
        INTERVALS = 4 /* then no more than a quarter of a call lies in those that it shares */
    };
    const struct sums *sums = &report->profile.names[name].regions;

    return (long double)sums->total <
           INTERVALS * report->counters.interval * (sums->calls + sums->unseen_calls);
}

void tell_short_shares(const struct report *report)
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
        int order = longest == TRACE_NO_NAME
                        ? 1
                        : COMPARE(report->profile.names[name].regions.total,
                                  report->profile.names[longest].regions.total);
        longest = order > 0 || (order == 0 && name < longest) ? name : longest;
    }
    tare_map_free(&counts);
    if (longest != TRACE_NO_NAME)
        tare_log("regions such as \"%.100s\" are too short for a sample every %s, so their shares "
                 "of the counters are not shown; `tare record --region-events` measures them",
                 names[longest].text, tare_format_duration(report->counters.interval).text);
}
