/* A hash map from a pair of numbers to a number.
 *
 * Ownership: the map owns its entries, from malloc, until tare_map_free.
 * Threads: one at a time for each map, unless all only find. Not for signal handlers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* About 2^64 and 2^32 divided by the golden ratio. A product with one has well mixed high bits. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)
#define HASH_MULTIPLIER_32 0x9e3779b1

struct tare_map_entry {
    uint64_t a, b, value;
    bool used;
};

/* All zero is an empty map. To visit it, walk the `capacity` entries and skip those not used. */
struct tare_map {
    struct tare_map_entry *entries;
    size_t count, capacity;
};

/* The value's address, valid until the map next changes, or NULL. */
uint64_t *tare_map_find(const struct tare_map *map, uint64_t a, uint64_t b);

/* The same, but a missing key is added with the value 0. NULL when memory runs out. */
uint64_t *tare_map_add(struct tare_map *map, uint64_t a, uint64_t b);

void tare_map_remove(struct tare_map *map, uint64_t a, uint64_t b);
void tare_map_free(struct tare_map *map);

uint64_t tare_hash_text(const char *text);
