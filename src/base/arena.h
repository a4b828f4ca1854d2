/* Memory straight from the kernel, for code that may run in a signal handler or inside malloc. It
 * is zeroed, and takes no RAM until it is touched.
 *
 * Ownership: the arena owns what it hands out, and arena_release frees all of it at once.
 * Threads: one at a time for each arena. It calls only mmap and munmap, so a handler may use it. */
#pragma once

#include <stddef.h>

/* All zero is an empty arena. */
struct arena {
    struct arena_block *block; /* the newest, from which memory is taken */
    size_t used;               /* bytes of that block */
};

/* Aligned to a cache line. NULL when memory runs out. */
void *arena_take(struct arena *arena, size_t size);

/* The same, but its pages fault now and not at their first use. */
void *arena_take_touched(struct arena *arena, size_t size);

/* By value, since an arena may live in its own memory. */
void arena_release(struct arena arena);
