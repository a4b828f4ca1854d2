/* A priority queue of numbered items: the one with the least key comes out first, and of equal keys
 * the lowest number.
 *
 * Ownership: all zero is an empty heap, and the caller frees its `items`.
 * Threads: any, but one at a time for each heap. */
#pragma once

#include <assert.h>

#include "analysis/memory.h"

struct heap_item {
    int64_t key;
    uint32_t item;
};

typedef ARRAY(struct heap_item) min_heap;

static inline bool heap_precedes(struct heap_item a, struct heap_item b)
{
    return a.key != b.key ? a.key < b.key : a.item < b.item;
}

static inline void heap_push(min_heap *heap, int64_t key, uint32_t item)
{
    struct heap_item added = {key, item};
    size_t i = heap->count;

    *APPEND(heap) = added;
    for (; i && heap_precedes(added, heap->items[(i - 1) / 2]); i = (i - 1) / 2)
        heap->items[i] = heap->items[(i - 1) / 2];
    heap->items[i] = added;
}

static inline uint32_t heap_pop(min_heap *heap)
{
    assert(heap->count);
    struct heap_item *items = heap->items;
    struct heap_item moved = items[--heap->count];
    uint32_t least = items[0].item;
    size_t i = 0;

    for (size_t child = 1; child < heap->count; child = 2 * i + 1) {
        if (child + 1 < heap->count && heap_precedes(items[child + 1], items[child]))
            child++;
        if (!heap_precedes(items[child], moved))
            break;
        items[i] = items[child];
        i = child;
    }
    items[i] = moved;
    return least;
}
