/* Memory straight from the kernel, for code that may run in a signal handler or inside malloc.
 * It is zeroed, takes no RAM until it is touched, and is released all at once. */
#pragma once

#include <stddef.h>

/* All zero is an empty arena. Not thread-safe. */
struct arena {
    struct arena_block *block;
    size_t used;
};

/* Aligned to a cache line. NULL when memory runs out. */
void *arena_take(struct arena *arena, size_t size);

/* The same, but its pages fault now and not at their first use. */
void *arena_take_touched(struct arena *arena, size_t size);

/* By value, since an arena may live in its own memory. */
void arena_release(struct arena arena);
