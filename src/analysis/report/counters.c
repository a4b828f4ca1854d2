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

double *shares_in(const struct report *report, const char *unit)
{
    const struct tare_map *rises = &report->counters.rises;
    double *sums = NEW(double, report->trace->names.count);
    bool *sampled = NEW(bool, report->trace->names.count);

    for (size_t i = 0; i < rises->capacity; i++) {
        const struct tare_map_entry *entry = &rises->entries[i];
        const struct trace_name *counter =
            entry->used ? &report->trace->names.items[entry->b] : NULL;
        double factor = counter && !(counter->flags & NAME_MIRROR) ? factor_of(counter, unit) : 0;
        if (factor) {
            sums[entry->a] += factor * share_of(entry->value);
            sampled[entry->a] = true;
        }
    }
    for (size_t i = 0; i < report->trace->names.count; i++)
        sums[i] = sampled[i] ? sums[i] : NAN;
    free(sampled);
    return sums;
}

static void print_series(const struct trace *trace, const struct counter_series *series,
                         struct page *page)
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
    table_row(page, cells);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        free((char *)cells[3 + i].text);
}

void print_counters(const struct report *report, struct page *page)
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

    if (page->format == TABLE_CSV && !report->counters.series.count && has_counts(report))
        return;
    table_begin(page, "counters", "Counters", columns);
    EACH (series, &report->counters.series)
        print_series(report->trace, series, page);
    table_end(page);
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
    uint32_t longest = TRACE_NO_NAME;

    for (size_t i = 0; i < rises->capacity; i++) {
        uint32_t name = rises->entries[i].a;
        if (!rises->entries[i].used || !is_short_for_samples(report, name))
            continue;
        int order = longest == TRACE_NO_NAME
                        ? 1
                        : COMPARE(report->profile.names[name].regions.total,
                                  report->profile.names[longest].regions.total);
        longest = order > 0 || (order == 0 && name < longest) ? name : longest;
    }
    if (longest != TRACE_NO_NAME)
        tare_log("regions such as \"%.100s\" are too short for a sample every %s, so their shares "
                 "of the counters are not shown; `tare record --region-events` measures them",
                 names[longest].text, tare_format_duration(report->counters.interval).text);
}
