/* A hash table from a pair of numbers to a list, or to a single item. It is inline and keeps no
 * empty lists, since a message passes through several such tables, and most of their keys are used
 * once.
 *
 * Ownership: the caller owns the items, and frees the table's `entries`. A pointer to an entry
 * lasts until the next addition or removal.
 * Threads: any, but one at a time for each table. */
#pragma once

#include "analysis/memory.h"
#include "base/hot.h"

struct list_key {
    uint64_t a, b;
};

/* The caller links the items. An entry whose `first` is NULL is free. */
struct list {
    struct list_key key;
    void *first, *last;
};

/* All zero is empty. The capacity is a power of two. */
struct lists {
    struct list *entries;
    uint32_t count, capacity;
};

#define EACH_LIST(entry, table)                                                                    \
    for (__auto_type entry = (table)->entries;                                                     \
         (entry) && (entry) < (table)->entries + (table)->capacity; (entry)++)                     \
        if ((entry)->first)

/* Where the search for a key starts. */
HOT uint32_t list_home(const struct lists *lists, struct list_key key)
{
    uint64_t hash = (key.a + key.b * HASH_MULTIPLIER) * 0xd6e8feb86659fd93;

    return (hash >> 32) * lists->capacity >> 32;
}

/* The key's entry, or the free one where it belongs. The table must have a capacity. */
HOT struct list *list_probe(const struct lists *lists, struct list_key key)
{
    for (uint32_t i = list_home(lists, key);; i = (i + 1) & (lists->capacity - 1)) {
        struct list *list = &lists->entries[i];
        if (!list->first || (list->key.a == key.a && list->key.b == key.b))
            return list;
    }
}

/* NULL if the key has no entry. */
HOT struct list *list_find(const struct lists *lists, struct list_key key)
{
    if (!lists->count)
        return NULL;
    struct list *list = list_probe(lists, key);

    return list->first ? list : NULL;
}

void lists_grow(struct lists *lists);

/* The key's entry. If its `first` is NULL, it is new, and the caller must set that. */
HOT struct list *list_add(struct lists *lists, struct list_key key)
{
    if (RARELY(2 * lists->count >= lists->capacity))
        lists_grow(lists);
    struct list *list = list_probe(lists, key);

    if (!list->first) {
        *list = (struct list){.key = key};
        lists->count++;
    }
    return list;
}

HOT void list_remove(struct lists *lists, struct list *list)
{
    uint32_t mask = lists->capacity - 1;
    uint32_t hole = list - lists->entries;

    /* Pull back each later entry whose probe would otherwise stop at the hole. */
    for (uint32_t i = (hole + 1) & mask; lists->entries[i].first; i = (i + 1) & mask) {
        uint32_t from_home = (i - list_home(lists, lists->entries[i].key)) & mask;
        uint32_t from_hole = (i - hole) & mask;
        if (from_home >= from_hole) {
            lists->entries[hole] = lists->entries[i];
            hole = i;
        }
    }
    lists->entries[hole].first = NULL;
    lists->count--;
}
