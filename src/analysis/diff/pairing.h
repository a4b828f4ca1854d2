/* Finds which names of two builds stand for the same code, though its line or address has moved.
 *
 * Ownership: the caller frees the list's items. Its pairs point into the two sides.
 * Threads: one at a time. */
#pragma once

#include "analysis/diff/side.h"

/* One of the two is NULL for a name that the other side lacks. */
struct measure_pair {
    const struct measure *a, *b;
    bool is_guess; /* another pairing fits nearly as well */
};

typedef ARRAY(struct measure_pair) pair_list;

/* Each measure is in one pair. */
pair_list pair_measures(const struct diff_side *a, const struct diff_side *b);

/* The "grid.cc:41" or "solver+0x1a2b" that a name ends with, or NULL. */
const char *place_in_name(const char *name);
