#include "analysis/report/report.h"

#include "analysis/output/text.h"
#include "analysis/report/tables.h"

static int by_weight(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;

    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->index, b->index);
}

void rank_heaviest_first(ranking *list)
{
    SORT(list, by_weight);
}

struct report_table {
    const char *key;
    table_printer *print;
    unsigned view;        /* which report_pick_table reads for it */
    unsigned other_views; /* that show it too */
    bool in_csv;          /* without being picked */
};

/* Every table, in the order in which they are shown. */
static const struct report_table tables[] = {
    {"run", print_run, .view = VIEW_SUMMARY},
    {"time", print_time, .view = VIEW_EFFICIENCY, .other_views = VIEW_ANSWERS},
    {"efficiency", print_efficiency, .view = VIEW_EFFICIENCY, .other_views = VIEW_ANSWERS,
     .in_csv = true},
    {"placement", print_placement, .view = VIEW_EFFICIENCY},
    {"functions", print_functions, .view = VIEW_CODE, .other_views = VIEW_ANSWERS},
    {"code", print_code, .view = VIEW_CODE, .in_csv = true},
    {"worst_causes", print_worst_causes, .view = VIEW_ANSWERS},
    {"causes", print_causes, .view = VIEW_CAUSES, .in_csv = true},
    {"regions", print_regions, .view = VIEW_FLAT, .in_csv = true},
    {"spans", print_spans, .view = VIEW_FLAT},
    {"switched_off", print_switched_off, .view = VIEW_FLAT,
     .other_views = VIEW_TREE | VIEW_THREADS},
    {"points", print_points, .view = VIEW_FLAT},
    {"tree", print_tree, .view = VIEW_TREE, .in_csv = true},
    {"threads", print_threads, .view = VIEW_THREADS, .in_csv = true},
    {"counters", print_counters, .view = VIEW_COUNTERS, .other_views = VIEW_SUMMARY,
     .in_csv = true},
    {"region_counters", print_region_counters, .view = VIEW_COUNTERS, .other_views = VIEW_FLAT,
     .in_csv = true},
    {"thread_counters", print_thread_counters, .view = VIEW_THREADS, .in_csv = true},
    {"openmp", print_teams, .view = VIEW_OPENMP, .in_csv = true},
    {"barriers", print_barriers, .view = VIEW_OPENMP},
    {"over_ranks", print_over_ranks, .view = VIEW_RANKS, .other_views = VIEW_SUMMARY},
    {"ranks", print_ranks, .view = VIEW_RANKS, .other_views = VIEW_SUMMARY, .in_csv = true},
    {"missing_ranks", print_missing_ranks, .view = VIEW_RANKS, .other_views = VIEW_SUMMARY},
    {"sites", print_sites, .view = VIEW_SITES, .in_csv = true},
    {"traffic", print_traffic, .view = VIEW_TRAFFIC, .other_views = VIEW_SUMMARY, .in_csv = true},
};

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
                     const struct table_writer *writer)
{
    if (report->only)
        return table == report->only;
    return (table->view | table->other_views) & report->views &&
           (table->in_csv || writer->format != TABLE_CSV);
}

static bool is_first_look(const struct report *report, const struct table_writer *writer)
{
    return report->views == VIEW_DEFAULT && writer->format == TABLE_TEXT;
}

static void print_tables(const void *report, struct table_writer *writer)
{
    if (is_first_look(report, writer)) {
        print_first_look(report, writer);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (is_shown(&tables[i], report, writer))
            tables[i].print(report, writer);
}

int report_check_sort(const struct report *report, const struct table_writer *writer)
{
    return tables_check_sort(writer, print_tables, report);
}

void report_print(const struct report *report, struct table_writer *writer)
{
    print_tables(report, writer);
    tables_end(writer);
    if (report->views & VIEW_EFFICIENCY)
        tell_oversubscription(report);
    if (is_for_people(writer) && !is_first_look(report, writer) &&
        report->views & (VIEW_FLAT | VIEW_COUNTERS))
        tell_short_for_samples(report);
    if (is_for_people(writer) && report->views & (VIEW_FLAT | VIEW_COUNTERS | VIEW_THREADS))
        tell_short_counts(report);
}
