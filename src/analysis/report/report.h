/* What `tare report` shows. A view is a set of tables that one option asks for. With no view,
 * people get the first look: the head of each table that matters, on one screen. Failures are
 * logged.
 *
 * Ownership: the caller owns the trace, which must outlast the report. report_free releases the
 * rest, also after a failure.
 * Threads: one in each partition. Printing changes the order of the profile's rows. */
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

/* The caller sets `trace`, `views` and `has_top`, and the rest to zero. */
struct report {
    struct trace *trace;
    unsigned views; /* a sum of enum view */
    bool has_top;   /* the writer's `top` was asked for, so a first look uses it too */
    const struct report_table *only;        /* see report_pick_table */
    const struct edge_consumer *page_edges; /* while it is read for the HTML page */
    struct profile profile;
    struct counters counters;
    struct counts counts;
    struct clocks clocks;
    struct mpi_sums mpi_sums;
    struct sites sites;
    struct team_profile *teams;
    struct hot_code hot;
    struct causes causes;
    uint64_t span_faults; /* begins and ends that do not pair up */
};

/* Before reading: the report is to be the table with this key, and gets the view that has it. */
int report_pick_table(struct report *report, const char *key);

/* Fails if no table of the report has the column by which the writer sorts. */
int report_check_sort(const struct report *report, const struct table_writer *writer);

/* Every partition calls it, and the root can then print. */
int report_read(struct report *report);
void report_print(const struct report *report, struct table_writer *writer);
void report_free(struct report *report);

/* The ns of the whole command, or from the start of its first process. The timeline would not do,
 * since it starts at the first probe, and an unmodified program may have none. */
int64_t report_elapsed(const struct report *report, const struct code_facts *sampled);

/* The tables of the first look alone, for the HTML page. */
void print_answers(const struct report *report, struct table_writer *writer);

/* A sentence on the pauses, the dropped events and the missing ranks, from malloc; or NULL. */
char *gaps_text(const struct report *report);

/* By thread, from malloc: 0 for a process's first, and so on in the order of their creation. */
uint32_t *number_threads(const struct trace *trace);

/* Whether regions have read counters themselves. */
bool has_counts(const struct report *report);
