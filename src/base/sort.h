/* A sort for code that cannot use qsort, since that may call malloc.
 *
 * Ownership: it sorts in place, and allocates nothing.
 * Threads: any, and signal handlers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Sorts numbers by their rising keys. */
void sort_by_key(uint32_t *numbers, size_t count,
                 uint64_t (*key_of)(uint32_t number, const void *context), const void *context);
