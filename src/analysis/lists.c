#include "analysis/lists.h"

void lists_grow(struct lists *lists)
{
    struct lists grown = {.count = lists->count,
                          .capacity = lists->capacity ? 2 * lists->capacity : 8};

    grown.entries = must(grown.capacity ? NEW(struct list, grown.capacity) : NULL);
    EACH_LIST (list, lists)
        *list_probe(&grown, list->key) = *list;
    free(lists->entries);
    *lists = grown;
}
