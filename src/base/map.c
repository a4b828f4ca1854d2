#include "base/map.h"

#include <stdlib.h>

#define SECOND_MULTIPLIER 0xd6e8feb86659fd93
#define FNV_OFFSET_BASIS 0xcbf29ce484222325
#define FNV_PRIME 0x100000001b3

enum {
    FIRST_CAPACITY = 8 /* every capacity is a power of two */
};

/* Where the search for a key starts. It goes on through the next entries, up to a free one. */
static size_t first_index(const struct tare_map *map, uint64_t a, uint64_t b)
{
    uint64_t hash = a * HASH_MULTIPLIER + b;

    hash = (hash ^ hash >> 32) * SECOND_MULTIPLIER;
    return (hash ^ hash >> 32) & (map->capacity - 1);
}

/* The key's entry, or the free one where it belongs. */
static struct tare_map_entry *entry_for(const struct tare_map *map, uint64_t a, uint64_t b)
{
    for (size_t i = first_index(map, a, b);; i = (i + 1) & (map->capacity - 1)) {
        struct tare_map_entry *entry = &map->entries[i];
        if (!entry->used || (entry->a == a && entry->b == b))
            return entry;
    }
}

static bool grow(struct tare_map *map)
{
    struct tare_map grown = {.count = map->count,
                             .capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY};

    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].used)
            *entry_for(&grown, map->entries[i].a, map->entries[i].b) = map->entries[i];
    free(map->entries);
    *map = grown;
    return true;
}

uint64_t *tare_map_find(const struct tare_map *map, uint64_t a, uint64_t b)
{
    struct tare_map_entry *entry = map->count ? entry_for(map, a, b) : NULL;

    return entry && entry->used ? &entry->value : NULL;
}

uint64_t *tare_map_add(struct tare_map *map, uint64_t a, uint64_t b)
{
    uint64_t *value = tare_map_find(map, a, b);

    if (value)
        return value;
    bool is_three_quarters_full = 4 * map->count >= 3 * map->capacity;
    if (is_three_quarters_full && !grow(map))
        return NULL;
    struct tare_map_entry *entry = entry_for(map, a, b);
    *entry = (struct tare_map_entry){.a = a, .b = b, .used = true};
    map->count++;
    return &entry->value;
}

void tare_map_remove(struct tare_map *map, uint64_t a, uint64_t b)
{
    if (!tare_map_find(map, a, b))
        return;
    size_t mask = map->capacity - 1, hole = entry_for(map, a, b) - map->entries;

    /* Pull back each later entry whose search would otherwise stop at the hole. */
    for (size_t i = (hole + 1) & mask; map->entries[i].used; i = (i + 1) & mask) {
        struct tare_map_entry *entry = &map->entries[i];
        if (((i - first_index(map, entry->a, entry->b)) & mask) >= ((i - hole) & mask)) {
            map->entries[hole] = *entry;
            hole = i;
        }
    }
    map->entries[hole].used = false;
    map->count--;
}

void tare_map_free(struct tare_map *map)
{
    free(map->entries);
    *map = (struct tare_map){0};
}

uint64_t tare_hash_text(const char *text)
{
    uint64_t hash = FNV_OFFSET_BASIS; /* FNV-1a */

    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * FNV_PRIME;
    return hash;
}
