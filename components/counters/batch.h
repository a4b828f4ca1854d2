/* A batch fetches many of a file reader's inputs through netlink, with one request for each
 * sysfs folder. What it does not fetch, for whatever reason, the reader reads with pread.
 * Without libmnl there are no batches.
 *
 * Ownership: batch_plan allocates a batch and its sockets, and batch_free releases them. It
 * refers to the inputs, so it must be freed when one of them is.
 * Threads: one at a time for each batch. batch_fetch is safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct input;

/* NULL if netlink serves none of them. */
struct netlink_batch *batch_plan(struct input *const *inputs, size_t count);
void batch_free(struct netlink_batch *batch);

/* False in the child of a fork, which must not use its parent's sockets. Accepts NULL. */
bool batch_is_current(const struct netlink_batch *batch);

/* Accepts NULL. */
bool batch_serves(const struct netlink_batch *batch, const struct input *input);

/* Sets `is_fetched` and `fetched_reading` in the inputs that it gets a value for. */
void batch_fetch(struct netlink_batch *batch);
