/* A numbered row of items for each thread, of any length. A few pages of each row are in memory,
 * and the others in a file that has no name, and is made only if it is needed. It is quick where
 * items are used roughly in order. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct store;

/* `threads` is the number of rows that are in use at once. The file goes into `folder`, or for
 * NULL into TMPDIR. */
struct store *store_open(size_t item_size, size_t threads, const char *folder);

/* An item that was never written is all zero. The address is good until the next call. */
void *store_write(struct store *store, uint32_t thread, uint64_t number);
const void *store_read(struct store *store, uint32_t thread, uint64_t number);

/* After a failure of the file, which is logged once, items are lost. */
int store_error(const struct store *store);

/* Takes NULL too. */
void store_close(struct store *store);
