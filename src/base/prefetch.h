/* Prefetching, for code that goes through more memory than the cache holds.
 *
 * Ownership: it allocates nothing.
 * Threads: any. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    CACHE_LINE = 64
};

/* Starts to load `size` bytes into the cache, and returns `memory`. The address need not be
 * valid. */
static inline __attribute__((always_inline)) void *prefetched(const void *memory, size_t size)
{
    for (size_t line = 0; line < size; line += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)memory + line));
    return (void *)memory;
}
