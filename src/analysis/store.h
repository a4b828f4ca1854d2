/* A numbered row of items for each thread, of any length. A few pages of each row are in memory,
 * and the others in a file that has no name, and is made only if it is needed. It is quick where
 * items are used roughly in order. */
#pragma once

#include "analysis/memory.h"
#include "base/hot.h"

enum {
    STORE_PAGES = 4,            /* of each row */
    STORE_SMALL_PAGES = 1 << 20 /* as `threads`, where a store is one of several */
};

struct store_page {
    char *items;
    uint64_t number; /* from 1 */
    bool is_changed;
};

struct store_row {
    struct store_page pages[STORE_PAGES]; /* the latest used comes first */
    ARRAY(uint32_t) places;               /* by page: its place in the file, from 1 */
};

struct store {
    size_t item_size, page_size;
    int page_bits; /* of an item's number */
    ARRAY(struct store_row) rows;
    const char *folder;
    int fd, error;
    uint32_t places;
};

/* `threads` is the number of rows that are in use at once. The file goes into `folder`, or for
 * NULL into TMPDIR. */
struct store *store_open(size_t item_size, size_t threads, const char *folder);

struct store_page *store_bring_page(struct store *store, uint32_t thread, uint64_t number);

HOT void *store_item(struct store *store, uint32_t thread, uint64_t number, bool changes)
{
    uint64_t page_number = (number >> store->page_bits) + 1;
    struct store_page *page = thread < store->rows.count ? store->rows.items[thread].pages : NULL;

    if (RARELY(!page || page->number != page_number))
        page = store_bring_page(store, thread, page_number);
    if (changes)
        page->is_changed = true;
    return page->items + (number & ((1u << store->page_bits) - 1)) * store->item_size;
}

/* An item that was never written is all zero. The address is good until the next call. */
HOT void *store_write(struct store *store, uint32_t thread, uint64_t number)
{
    return store_item(store, thread, number, true);
}

HOT const void *store_read(struct store *store, uint32_t thread, uint64_t number)
{
    return store_item(store, thread, number, false);
}

/* After a failure of the file, which is logged once, items are lost. */
int store_error(const struct store *store);

/* Takes NULL too. */
void store_close(struct store *store);
