/* Fetches many of a meter's inputs with one netlink request. What it does not fetch, for whatever
 * reason, the meter reads with pread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct input;

/* NULL if netlink serves none of them. */
struct batch *batch_plan(struct input *const *inputs, size_t count);
void batch_free(struct batch *batch);

/* False in the child of a fork, which must not use its parent's sockets. Accepts NULL. */
bool batch_is_current(const struct batch *batch);

/* Accepts NULL. */
bool batch_serves(const struct batch *batch, const struct input *input);

/* No lock, allocation or stdio. */
void batch_fetch(struct batch *batch);
