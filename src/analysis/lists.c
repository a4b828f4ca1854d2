#include "analysis/lists.h"

enum {
    FIRST_CAPACITY = 8
};

void lists_grow(struct lists *lists)
{
    struct lists grown = {.count = lists->count,
                          .capacity = lists->capacity ? 2 * lists->capacity : FIRST_CAPACITY};

    if (!grown.capacity) /* it has wrapped */
        out_of_memory();
    grown.entries = NEW(struct list, grown.capacity);
    EACH_LIST (list, lists)
        *list_probe(&grown, list->key) = *list;
    free(lists->entries);
    *lists = grown;
}
