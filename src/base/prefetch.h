/* For code that goes through more memory than the cache holds. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    CACHE_LINE = 64
};

/* Starts to load it, and returns it. Any address will do. */
static inline __attribute__((always_inline)) void *prefetched(const void *memory, size_t size)
{
    for (size_t line = 0; line < size; line += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)memory + line));
    return (void *)memory;
}
