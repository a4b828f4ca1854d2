/* The tables of sampled counters. */
#include <string.h>

#include "analysis/report/report.h"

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
    OWNED *status = status_text(series->status);
    struct cell cells[] = {
        WORDS(name->text), WORDS(trace->processes.items[series->process].header.host),
        WORDS(name->unit), [3 + COUNT_OF(figures)] = FIGURE(series->samples),
        WORDS(status),     WORDS(!summable ? "" : name->flags & NAME_MIRROR ? "no" : "yes")};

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
                                            {0}};

    table_begin(page, "counters", "Counters", columns);
    EACH (series, &report->counters.series)
        print_series(report->trace, series, page);
    table_end(page);
}

static int by_counter_and_share(const void *left, const void *right)
{
    const struct tare_map_entry *a = left, *b = right;
    double first = fmax(share_of(a->value), 0), second = fmax(share_of(b->value), 0);

    return a->b != b->b      ? COMPARE(a->b, b->b)
           : first != second ? COMPARE(second, first)
                             : COMPARE(a->a, b->a);
}

void print_shares(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{.key = "counter", .title = "counter"},
                                            {"value", "rise", COLUMN_NUMBER, false},
                                            {.key = "unit"},
                                            {.key = "name", .title = "region"},
                                            {0}};
    const struct tare_map *rises = &report->counters.rises;
    const struct trace_name *names = report->trace->names.items;
    ARRAY(struct tare_map_entry) rows = {0};

    for (size_t i = 0; i < rises->capacity; i++)
        if (rises->entries[i].used && rises->entries[i].value)
            *PUSH(&rows) = rises->entries[i];
    SORT(&rows, by_counter_and_share);
    table_begin(page, "region_counters",
                "Counters by region (node-wide, and interpolated between samples)", columns);
    EACH (row, &rows) {
        double share = share_of(row->value);
        OWNED *rise = isnan(share) ? NULL : amount_text(share, names[row->b].unit, "");
        ROW(page, WORDS(names[row->b].text), {rise, share, 0}, WORDS(names[row->b].unit),
            WORDS(names[row->a].text));
    }
    table_end(page);
    free(rows.items);
}
