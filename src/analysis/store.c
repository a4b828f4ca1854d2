#include "analysis/store.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/signals.h"

enum {
    MEMORY = 64 << 20, /* for the pages of all rows, unless they are at their smallest */
    PAGE_MIN = 4 << 10,
    PAGE_MAX = 32 << 10
};

static bool is_good_page_size(size_t size, size_t rows_in_use)
{
    return size <= PAGE_MIN || (size <= PAGE_MAX && size * STORE_PAGES * rows_in_use <= MEMORY);
}

struct store *store_open(size_t item_size, size_t rows_in_use, const char *folder)
{
    struct store *store = NEW(struct store, 1);
    int bits = 0;

    assert(item_size);
    while (is_good_page_size(item_size << (bits + 1), rows_in_use))
        bits++;
    if (!folder)
        folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = "/tmp";
    *store = (struct store){.item_size = item_size,
                            .page_size = item_size << bits,
                            .page_bits = bits,
                            .folder = folder,
                            .fd = -1};
    return store;
}

static void fail(struct store *store, int error)
{
    if (store->error)
        return;
    tare_log("cannot keep a temporary file in %s: %s", store->folder, tare_error_text(error));
    store->error = -abs(error);
}

static void make_file(struct store *store)
{
    OWNED *path = text_of("%s/.tare-XXXXXX", store->folder);

    store->fd = mkostemp(path, O_CLOEXEC);
    if (store->fd < 0 || unlink(path) != 0)
        fail(store, errno);
}

static off_t offset_of(const struct store *store, uint32_t place)
{
    return (off_t)(place - 1) * (off_t)store->page_size;
}

static void save(struct store *store, struct store_row *row, const struct store_page *page)
{
    uint32_t *place = AT(&row->places, page->number);

    if (store->fd < 0 && !store->error)
        make_file(store);
    if (!*place)
        *place = ++store->places;
    if (!*place) /* the number has wrapped */
        fail(store, EFBIG);
    if (store->error)
        return;
    int error =
        tare_write_quietly_at(store->fd, page->items, store->page_size, offset_of(store, *place));
    if (error)
        fail(store, error);
}

static void load(struct store *store, const struct store_row *row, struct store_page *page)
{
    uint32_t place = page->number < row->places.count ? row->places.items[page->number] : 0;

    if (place && !store->error) {
        ssize_t got = pread(store->fd, page->items, store->page_size, offset_of(store, place));
        if (got == (ssize_t)store->page_size)
            return;
        fail(store, got < 0 ? errno : EIO);
    }
    memset(page->items, 0, store->page_size);
}

struct store_page *store_bring_page(struct store *store, uint32_t row_number, uint64_t number)
{
    struct store_row *row = AT(&store->rows, row_number);
    size_t i = 0;

    while (i < STORE_PAGES - 1 && row->pages[i].items && row->pages[i].number != number)
        i++;
    struct store_page page = row->pages[i];
    if (!page.items || page.number != number) {
        if (page.is_changed)
            save(store, row, &page);
        if (!page.items)
            page.items = must(malloc(store->page_size));
        page.number = number;
        page.is_changed = false;
        load(store, row, &page);
    }
    for (; i > 0; i--)
        row->pages[i] = row->pages[i - 1];
    row->pages[0] = page;
    return row->pages;
}

int store_error(const struct store *store)
{
    return store->error;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    EACH (row, &store->rows) {
        for (size_t i = 0; i < STORE_PAGES; i++)
            free(row->pages[i].items);
        free(row->places.items);
    }
    if (store->fd >= 0)
        close(store->fd);
    free(store->rows.items);
    free(store);
}
