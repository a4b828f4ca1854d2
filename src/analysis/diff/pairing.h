/* Finds which names of two builds stand for the same code, though its line or address has moved. */
#pragma once

#include "analysis/diff/side.h"

/* One of the two is NULL for a name that the other side lacks. */
struct pair {
    const struct measure *a, *b;
    bool is_guess; /* another pairing fits nearly as well */
};

typedef ARRAY(struct pair) pair_list;

/* Each measure is in one pair. */
pair_list pair_measures(const struct side *a, const struct side *b);

/* The "grid.cc:41" or "solver+0x1a2b" that a name ends with, or NULL. */
const char *place_in_name(const char *name);
