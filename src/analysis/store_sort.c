#include "analysis/store_sort.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/heap.h"

enum {
    RUN_ITEMS = 1 << 16 /* that are sorted in memory */
};

struct row_to_sort {
    struct store *store;
    uint32_t number;
};

static int64_t key_at(struct row_to_sort row, uint64_t index)
{
    return *(const int64_t *)store_read(row.store, row.number, index);
}

static bool is_sorted(struct row_to_sort row, uint64_t count)
{
    int64_t previous = INT64_MIN;

    for (uint64_t i = 0; i < count; i++) {
        int64_t key = key_at(row, i);
        if (key < previous)
            return false;
        previous = key;
    }
    return true;
}

static void merge(const struct heap_item *from, size_t middle, size_t end, struct heap_item *to)
{
    size_t left = 0, right = middle;

    while (left < middle && right < end) {
        if (from[right].key < from[left].key)
            *to++ = from[right++];
        else
            *to++ = from[left++];
    }
    to = mempcpy(to, from + left, (middle - left) * sizeof *to);
    memcpy(to, from + right, (end - right) * sizeof *to);
}

/* Unlike qsort, it is stable. Returns `keys` or `spare`. */
static struct heap_item *sort_keys(struct heap_item *keys, struct heap_item *spare, size_t count)
{
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t i = 0; i < count; i += 2 * width)
            merge(keys + i, MIN(width, count - i), MIN(2 * width, count - i), spare + i);
        struct heap_item *merged = spare;
        spare = keys;
        keys = merged;
    }
    return keys;
}

static void sort_run(struct row_to_sort row, uint64_t first, size_t count)
{
    size_t size = row.store->item_size;
    char *items = must(malloc(count * size));
    struct heap_item *keys = must(malloc(2 * count * sizeof *keys));

    for (size_t i = 0; i < count; i++) {
        const int64_t *item = store_read(row.store, row.number, first + i);
        keys[i] = (struct heap_item){*item, i};
        memcpy(items + i * size, item, size);
    }
    const struct heap_item *sorted = sort_keys(keys, keys + count, count);
    for (size_t i = 0; i < count; i++)
        memcpy(store_write(row.store, row.number, first + i), items + sorted[i].item * size, size);
    free(keys);
    free(items);
}

static int merge_runs(struct row_to_sort row, uint64_t count)
{
    size_t size = row.store->item_size;
    struct store *merged = store_open(size, 1, row.store->folder);
    ARRAY(uint64_t) next = {0}; /* by run */
    min_heap runs = {0};

    for (uint64_t first = 0; first < count; first += RUN_ITEMS) {
        heap_push(&runs, key_at(row, first), next.count);
        *PUSH(&next) = first;
    }
    for (uint64_t i = 0; runs.count; i++) {
        uint32_t run = heap_pop(&runs);
        uint64_t *index = AT(&next, run);
        memcpy(store_write(merged, 0, i), store_read(row.store, row.number, *index), size);
        ++*index;
        if (*index < count && *index % RUN_ITEMS != 0)
            heap_push(&runs, key_at(row, *index), run);
    }
    for (uint64_t i = 0; i < count; i++)
        memcpy(store_write(row.store, row.number, i), store_read(merged, 0, i), size);
    int error = store_error(merged);
    store_close(merged);
    free(runs.items);
    free(next.items);
    return error;
}

int store_sort(struct store *store, uint32_t number, uint64_t count)
{
    struct row_to_sort row = {store, number};

    assert(store->item_size >= sizeof(int64_t));
    if (is_sorted(row, count))
        return 0;
    for (uint64_t first = 0; first < count; first += RUN_ITEMS)
        sort_run(row, first, MIN(RUN_ITEMS, count - first));
    return count > RUN_ITEMS ? merge_runs(row, count) : 0;
}
