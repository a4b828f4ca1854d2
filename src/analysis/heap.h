/* Numbered items by a key, the least first. Equal keys go by item. */
#pragma once

#include "analysis/memory.h"

struct heap_item {
    int64_t key;
    uint32_t item;
};

/* All zero is empty; free(heap.items) releases it. */
typedef ARRAY(struct heap_item) heap;

static inline bool heap_precedes(struct heap_item a, struct heap_item b)
{
    return a.key != b.key ? a.key < b.key : a.item < b.item;
}

static inline void heap_push(heap *heap, int64_t key, uint32_t item)
{
    struct heap_item added = {key, item};
    size_t i = heap->count;

    *APPEND(heap) = added;
    for (; i && heap_precedes(added, heap->items[(i - 1) / 2]); i = (i - 1) / 2)
        heap->items[i] = heap->items[(i - 1) / 2];
    heap->items[i] = added;
}

/* It must not be empty. */
static inline uint32_t heap_pop(heap *heap)
{
    struct heap_item *items = heap->items, moved = items[--heap->count];
    uint32_t least = items->item;
    size_t i = 0;

    for (size_t child; (child = 2 * i + 1) < heap->count; i = child) {
        child += child + 1 < heap->count && heap_precedes(items[child + 1], items[child]);
        if (!heap_precedes(items[child], moved))
            break;
        items[i] = items[child];
    }
    items[i] = moved;
    return least;
}
