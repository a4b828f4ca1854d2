/* An allocator for small objects of one size, which come and go by the million.
 *
 * Ownership: an object stays in place until pool_give takes it back. pool_free releases all, also
 * those that are still in use.
 * Threads: any, but one at a time for each pool. */
#pragma once

#include "analysis/memory.h"
#include "base/prefetch.h"

/* All zero is empty. The latest that was given back is taken first, since it is in the cache. */
struct pool {
    void *spare; /* each spare object starts with the address of the next */
    ARRAY(char *) blocks;
};

static inline void pool_give(struct pool *pool, void *object)
{
    __builtin_memcpy(object, &pool->spare, sizeof pool->spare);
    pool->spare = object;
}

/* The object is not zeroed. `size` is the same in each call, and a multiple of a pointer's. */
static inline void *pool_take(struct pool *pool, size_t size)
{
    enum {
        BLOCK_OBJECTS = 64
    };

    if (!pool->spare) {
        char *block = must(aligned_alloc(CACHE_LINE, size * BLOCK_OBJECTS));
        *PUSH(&pool->blocks) = block;
        for (size_t i = BLOCK_OBJECTS; i-- > 0;)
            pool_give(pool, block + i * size);
    }
    void *object = must(pool->spare);
    __builtin_memcpy(&pool->spare, object, sizeof pool->spare);
    prefetched(pool->spare, size);
    return object;
}

static inline void pool_free(struct pool *pool)
{
    EACH (block, &pool->blocks)
        free(*block);
    free(pool->blocks.items);
}
