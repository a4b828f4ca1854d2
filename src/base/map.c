#include "base/map.h"

#include <stdlib.h>

static size_t home(const struct tare_map *map, uint64_t a, uint64_t b)
{
    uint64_t hash = a * 0x9e3779b97f4a7c15 + b;

    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    return (hash ^ hash >> 32) & (map->capacity - 1);
}

/* The key's entry, or the free one where it belongs. */
static struct tare_map_entry *probe(const struct tare_map *map, uint64_t a, uint64_t b)
{
    for (size_t i = home(map, a, b);; i = (i + 1) & (map->capacity - 1)) {
        struct tare_map_entry *entry = &map->entries[i];
        if (!entry->used || (entry->a == a && entry->b == b))
            return entry;
    }
}

static bool grow(struct tare_map *map)
{
    struct tare_map grown = {.count = map->count,
                             .capacity = map->capacity ? 2 * map->capacity : 8};

    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].used)
            *probe(&grown, map->entries[i].a, map->entries[i].b) = map->entries[i];
    free(map->entries);
    *map = grown;
    return true;
}

uint64_t *tare_map_find(const struct tare_map *map, uint64_t a, uint64_t b)
{
    struct tare_map_entry *entry = map->count ? probe(map, a, b) : NULL;

    return entry && entry->used ? &entry->value : NULL;
}

uint64_t *tare_map_add(struct tare_map *map, uint64_t a, uint64_t b)
{
    uint64_t *value = tare_map_find(map, a, b);

    if (value)
        return value;
    if (4 * map->count >= 3 * map->capacity && !grow(map))
        return NULL;
    struct tare_map_entry *entry = probe(map, a, b);
    *entry = (struct tare_map_entry){.a = a, .b = b, .used = true};
    map->count++;
    return &entry->value;
}

void tare_map_remove(struct tare_map *map, uint64_t a, uint64_t b)
{
    if (!tare_map_find(map, a, b))
        return;
    size_t mask = map->capacity - 1, hole = probe(map, a, b) - map->entries;

    /* Pull back each later entry whose probe would otherwise stop at the hole. */
    for (size_t i = (hole + 1) & mask; map->entries[i].used; i = (i + 1) & mask) {
        struct tare_map_entry *entry = &map->entries[i];
        if (((i - home(map, entry->a, entry->b)) & mask) >= ((i - hole) & mask)) {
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
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */

    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}
