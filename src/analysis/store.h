/* A store holds rows of numbered items, mostly one row for each thread of a trace, and may be
 * larger than memory. A few pages of each row are in memory. The others are in a temporary file
 * without a name, which is made only if it is needed. It is quick where items are used roughly in
 * order.
 *
 * Ownership: store_close releases the store and its file; `folder` must last until then. The
 * address of an item lasts until the next read or write.
 * Threads: any, but one at a time for each store, also to read. */
#pragma once

#include "analysis/memory.h"
#include "base/hot.h"

enum {
    STORE_PAGES = 4,            /* of each row */
    STORE_SMALL_PAGES = 1 << 20 /* as `rows_in_use`: so many that pages are the smallest */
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
    uint32_t places; /* the pages in the file */
};

/* The more rows are in use at once, the smaller are the pages. The file goes into `folder`, or for
 * NULL into TMPDIR. */
struct store *store_open(size_t item_size, size_t rows_in_use, const char *folder);

/* Makes this page the row's first. */
struct store_page *store_bring_page(struct store *store, uint32_t row_number, uint64_t number);

HOT void *store_item(struct store *store, uint32_t row_number, uint64_t number, bool changes)
{
    uint64_t page_number = (number >> store->page_bits) + 1;
    struct store_page *page =
        row_number < store->rows.count ? store->rows.items[row_number].pages : NULL;

    if (RARELY(!page || page->number != page_number))
        page = store_bring_page(store, row_number, page_number);
    if (changes)
        page->is_changed = true;
    return page->items + (number & ((1u << store->page_bits) - 1)) * store->item_size;
}

/* An item that was never written is all zero. */
HOT void *store_write(struct store *store, uint32_t row_number, uint64_t number)
{
    return store_item(store, row_number, number, true);
}

HOT const void *store_read(struct store *store, uint32_t row_number, uint64_t number)
{
    return store_item(store, row_number, number, false);
}

/* 0, or the file's first failure, which has been logged. Items that it has lost read as zero. */
int store_error(const struct store *store);

/* Takes NULL too. */
void store_close(struct store *store);
