/* A hash table of lists, by a pair of numbers. It is inline and has no empty lists, since a message
 * passes through several such tables, and most of their keys are used once. */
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

/* All zero is empty; free(lists.entries) releases it. A change moves the entries. */
struct lists {
    struct list *entries;
    uint32_t count, capacity;
};

#define EACH_LIST(entry, table)                                                                    \
    for (__auto_type entry = (table)->entries;                                                     \
         (entry) && (entry) < (table)->entries + (table)->capacity; (entry)++)                     \
        if ((entry)->first)

HOT uint32_t list_home(const struct lists *lists, struct list_key key)
{
    uint64_t hash = (key.a + key.b * 0x9e3779b97f4a7c15) * 0xd6e8feb86659fd93;

    return (hash >> 32) * lists->capacity >> 32;
}

/* The key's entry, or the free one where it belongs. */
HOT struct list *list_probe(const struct lists *lists, struct list_key key)
{
    for (uint32_t i = list_home(lists, key);; i = (i + 1) & (lists->capacity - 1)) {
        struct list *list = &lists->entries[i];
        if (!list->first || (list->key.a == key.a && list->key.b == key.b))
            return list;
    }
}

HOT struct list *list_find(const struct lists *lists, struct list_key key)
{
    struct list *list = lists->count ? list_probe(lists, key) : NULL;

    return list && list->first ? list : NULL;
}

void lists_grow(struct lists *lists);

/* If its `first` is NULL, it is new, and the caller must set that. */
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
    uint32_t mask = lists->capacity - 1, hole = list - lists->entries;

    /* Pull back each later entry whose probe would otherwise stop at the hole. */
    for (uint32_t i = (hole + 1) & mask; lists->entries[i].first; i = (i + 1) & mask) {
        if (((i - list_home(lists, lists->entries[i].key)) & mask) >= ((i - hole) & mask)) {
            lists->entries[hole] = lists->entries[i];
            hole = i;
        }
    }
    lists->entries[hole].first = NULL;
    lists->count--;
}
