#include "analysis/report/report.h"

#include "analysis/output/text.h"

static int by_weight(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;

    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->index, b->index);
}

void rank_heaviest_first(ranking *list)
{
    SORT(list, by_weight);
}

/* Every table, in the order in which they are shown. */
static const struct report_table {
    const char *key;
    void (*print)(const struct report *report, struct table_writer *writer);
    unsigned view, other_views;
    bool in_csv; /* without being picked */
} tables[] = {{"run", print_run, VIEW_SUMMARY, 0, false},
              {"time", print_time, VIEW_EFFICIENCY, VIEW_ANSWERS, false},
              {"efficiency", print_efficiency, VIEW_EFFICIENCY, VIEW_ANSWERS, true},
              {"placement", print_placement, VIEW_EFFICIENCY, 0, false},
              {"functions", print_functions, VIEW_CODE, VIEW_ANSWERS, false},
              {"code", print_code, VIEW_CODE, 0, true},
              {"worst_causes", print_worst_causes, VIEW_ANSWERS, 0, false},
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
    if (is_first_look(report, writer))
        return print_first_look(report, writer);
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
        tell_short_shares(report);
    if (is_for_people(writer) && report->views & (VIEW_FLAT | VIEW_COUNTERS | VIEW_THREADS))
        tell_short_counts(report);
}
