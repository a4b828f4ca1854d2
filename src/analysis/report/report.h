/* What `tare report` shows. Failures are logged. */
#pragma once

#include "analysis/causes/causes.h"
#include "analysis/clocks/clocks.h"
#include "analysis/code/hot.h"
#include "analysis/counters.h"
#include "analysis/counts.h"
#include "analysis/output/table.h"
#include "analysis/profile.h"
#include "analysis/sites.h"
#include "analysis/waits.h"

enum view {
    VIEW_FLAT = 1,
    VIEW_TREE = 2,
    VIEW_THREADS = 4,
    VIEW_COUNTERS = 8,
    VIEW_OPENMP = 16,
    VIEW_RANKS = 32,
    VIEW_TRAFFIC = 64,
    VIEW_SITES = 128,
    VIEW_CODE = 256,
    VIEW_EFFICIENCY = 512,
    VIEW_CAUSES = 1024,
    VIEW_SUMMARY = 2048, /* the run, its counters and its ranks */
    VIEW_ANSWERS = 4096, /* where the time went and who made others wait, in short */
    VIEW_DEFAULT = VIEW_FLAT | VIEW_SUMMARY | VIEW_ANSWERS
};

/* The caller sets the first two, and the rest to zero. */
struct report {
    struct trace *trace;
    unsigned views;
    bool has_top;                    /* so the page's holds for a first look too, also if it is 0 */
    const struct report_table *only; /* see report_pick_table */
    const struct edge_consumer *page_edges; /* while it is read for the HTML page */
    struct profile profile;
    struct counters counters;
    struct counts counts;
    struct clocks clocks;
    struct exchange exchange;
    struct sites sites;
    struct team_profile *teams;
    struct hot_code hot;
    struct causes causes;
    uint64_t span_faults;
};

/* Before reading: the report is to be the table with this key, and gets the view that has it. */
int report_pick_table(struct report *report, const char *key);

/* Whether a table of the report has the column by which the page sorts. */
int report_check_sort(const struct report *report, const struct table_writer *writer);

/* Every partition calls it, and the root can then print. */
int report_read(struct report *report);
void report_print(const struct report *report, struct table_writer *writer);
void report_free(struct report *report);

/* The timeline starts at the first probe, and an unmodified program may have none. This is the ns
 * of the whole command, or from the start of the first process. */
int64_t report_elapsed(const struct report *report, const struct code_facts *sampled);

/* The rest is shared by the files of this folder. */
struct ranked {
    uint32_t index;
    double weight;
};

/* clang-format off */
#define ESTIMATE_COLUMN {"estimated", "sampled", COLUMN_NUMBER, false}
#define ESTIMATE_CELL(is_estimate) {(is_estimate) ? "estimate" : "", is_estimate, 0}
/* clang-format on */

typedef ARRAY(struct ranked) ranking;

void rank_heaviest_first(ranking *list);

void print_run(const struct report *report, struct table_writer *writer);
void print_first_look(const struct report *report, struct table_writer *writer);

/* The tables of the first look alone. */
void print_answers(const struct report *report, struct table_writer *writer);

/* A sentence on the pauses, the dropped events and the missing ranks, from malloc; or NULL. */
char *gaps_text(const struct report *report);

/* By thread, from malloc: 0 for a process's first, and so on in the order of their creation. */
uint32_t *number_threads(const struct trace *trace);

/* The program's own regions, or with `all_kinds` those of OpenMP and MPI too, in few columns. */
void print_regions_briefly(const struct report *report, struct table_writer *writer,
                           bool all_kinds);

void print_functions(const struct report *report, struct table_writer *writer);
void print_code(const struct report *report, struct table_writer *writer);
void print_causes(const struct report *report, struct table_writer *writer);
void print_worst_causes(const struct report *report, struct table_writer *writer);
void print_regions(const struct report *report, struct table_writer *writer);
void print_spans(const struct report *report, struct table_writer *writer);
void print_time(const struct report *report, struct table_writer *writer);
void print_efficiency(const struct report *report, struct table_writer *writer);
void print_placement(const struct report *report, struct table_writer *writer);
void print_switched_off(const struct report *report, struct table_writer *writer);
void print_points(const struct report *report, struct table_writer *writer);
void print_tree(const struct report *report, struct table_writer *writer);
void print_threads(const struct report *report, struct table_writer *writer);
void print_counters(const struct report *report, struct table_writer *writer);
void print_region_counters(const struct report *report, struct table_writer *writer);
void print_thread_counters(const struct report *report, struct table_writer *writer);
void print_teams(const struct report *report, struct table_writer *writer);
void print_barriers(const struct report *report, struct table_writer *writer);
void print_over_ranks(const struct report *report, struct table_writer *writer);
void print_ranks(const struct report *report, struct table_writer *writer);
void print_missing_ranks(const struct report *report, struct table_writer *writer);
void print_sites(const struct report *report, struct table_writer *writer);
void print_traffic(const struct report *report, struct table_writer *writer);

/* Whether regions have read counters themselves. */
bool has_counts(const struct report *report);

/* A region's rise of the sampled counters that overlap no other; NAN where there is none. */
struct region_totals {
    double microjoules, bytes;
    bool is_interpolated; /* or else the region has read them all itself */
};

/* By name, from malloc. */
struct region_totals *totals_of_regions(const struct report *report);

/* Keys of a region's name and the hash of a counter's -> the count that the region has read. */
struct tare_map find_counts(const struct report *report);

/* Whether its shares say more about its neighbours than about it, so that people get none. */
bool is_short_for_samples(const struct report *report, uint32_t name);

/* Logs one line if threads have waited much for a processor. */
void tell_oversubscription(const struct report *report);

/* Each logs one line if people are not shown some figures. */
void tell_short_shares(const struct report *report);
void tell_short_counts(const struct report *report);
