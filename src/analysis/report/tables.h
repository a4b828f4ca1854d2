/* The single tables of a report, and what they have in common. Each print function writes one
 * table, and report.c chooses among them.
 *
 * Ownership: the caller frees a ranking's items, and what a function says is from malloc.
 * Threads: one at a time, and only in the root partition. */
#pragma once

#include "analysis/report/report.h"

typedef void table_printer(const struct report *report, struct table_writer *writer);

/* clang-format off */
#define ESTIMATE_COLUMN {"estimated", "sampled", COLUMN_NUMBER, false}
#define ESTIMATE_CELL(is_estimate) FIGURE_AS((is_estimate) ? "estimate" : "", is_estimate)
/* clang-format on */

/* Something to sort, such as a name, by its index. */
struct ranked {
    uint32_t index;
    double weight;
};

typedef ARRAY(struct ranked) ranking;

/* Equal weights go by their index. */
void rank_heaviest_first(ranking *list);

/* Whether the table is in CSV because of its view, and not picked by its key. Programs read that
 * as one table, so a view has only one where it can. */
static inline bool is_csv_of_view(const struct report *report, const struct table_writer *writer)
{
    return writer->format == TABLE_CSV && !report->only;
}

/* As amount_text, but NULL for NAN. */
static inline char *known_amount_text(long double amount, const char *unit, const char *suffix)
{
    return isnan(amount) ? NULL : amount_text(amount, unit, suffix);
}

/* causes.c */
table_printer print_causes, print_worst_causes;

/* code.c */
table_printer print_functions, print_code;

/* counters.c */
table_printer print_counters;

/* A region's rise of the sampled counters that overlap no other; NAN where there is none. */
struct region_totals {
    double microjoules, bytes;
    bool is_interpolated; /* or else the region has read them all itself */
};

#define NO_REGION_TOTALS ((struct region_totals){.microjoules = NAN, .bytes = NAN})

/* By name, from malloc. */
struct region_totals *totals_of_regions(const struct report *report);

/* A region's name, and the hash of a counter's name -> the struct trace_count that the region has
 * read. The caller frees the map. */
struct tare_map find_counts(const struct report *report);

/* Whether its calls are so short that rises interpolated between samples say more about its
 * neighbours than about it. People then get none. */
bool is_short_for_samples(const struct report *report, uint32_t name);

/* Logs one line if that has hidden some figures. */
void tell_short_for_samples(const struct report *report);

/* efficiency.c */
table_printer print_time, print_efficiency, print_placement;

/* Logs one line if threads have waited much for a processor. */
void tell_oversubscription(const struct report *report);

/* first_look.c; it prints several tables. */
table_printer print_first_look;

/* parallel.c */
table_printer print_teams, print_barriers, print_over_ranks, print_ranks, print_missing_ranks,
    print_traffic;

/* region_counters.c */
table_printer print_region_counters, print_thread_counters;

/* Logs one line if a counter changes too seldom for a region that has read it. */
void tell_short_counts(const struct report *report);

/* regions.c */
table_printer print_regions, print_spans, print_switched_off, print_points, print_tree,
    print_threads;

/* The program's own regions, or with `all_kinds` those of OpenMP and MPI too, in few columns. */
void print_regions_briefly(const struct report *report, struct table_writer *writer,
                           bool all_kinds);

/* run.c */
table_printer print_run;

/* sites.c */
table_printer print_sites;
