/* Sorts a row of a store, which may be larger than memory.
 *
 * Ownership: it frees all that it allocates, and the row is sorted in place.
 * Threads: as for the store. */
#pragma once

#include "analysis/store.h"

/* Each item starts with its key, an int64_t. Equal keys keep their order. It is quick where the
 * row consists of a few stretches that are roughly in order, either way. */
int store_sort(struct store *store, uint32_t row, uint64_t count);
