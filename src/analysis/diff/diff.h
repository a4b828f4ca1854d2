/* What `tare diff` shows: how the times of side B differ from those of side A, and whether B is
 * too much slower.
 *
 * Ownership: diff_free releases all, also after a failure. The two paths must last until then.
 * Threads: one at a time. */
#pragma once

#include "analysis/diff/pairing.h"
#include "analysis/output/table.h"

enum change_verdict {
    VERDICT_SAME,
    VERDICT_NOISE,
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_ONLY_A,
    VERDICT_ONLY_B,
    VERDICT_UNKNOWN
};

/* Times are means over the runs, and NAN where they are not known. */
struct time_change {
    struct measure_pair pair;
    double a_ns, b_ns;
    double ns;        /* B less A; where one lacks the name, all of the other's time */
    double margin_ns; /* see noise_margin */
    enum change_verdict verdict;
    bool fails; /* it is above the limit */
};

/* The caller sets `limit_percent`, and the rest to zero. */
struct diff {
    double limit_percent; /* by which B may be slower; NAN for any */
    struct diff_side a, b;
    struct time_change run;            /* of the duration */
    ARRAY(struct time_change) changes; /* the largest first */
};

/* Logs a failure, and how the runs differ in their settings. */
int diff_read(struct diff *diff, const char *path_a, const char *path_b);

/* print.c. `diff` is a struct diff; it is untyped for tables_check_sort. */
void diff_print(const void *diff, struct table_writer *writer);

/* Logs each trace that is incomplete and each change that fails. Returns whether there is none. */
bool diff_passes(const struct diff *diff);

void diff_free(struct diff *diff);

/* B's, or else A's. */
static inline const struct measure *measure_of_change(const struct time_change *change)
{
    return change->pair.b ? change->pair.b : change->pair.a;
}
