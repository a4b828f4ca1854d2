#include "base/sort.h"

/* Gaps shrink by a factor of 2.2, and the last before 0 is always 1. */
static size_t next_gap(size_t gap)
{
    return gap == 2 ? 1 : gap * 5 / 11;
}

/* A Shell sort. */
void sort_by_key(uint32_t *numbers, size_t count,
                 uint64_t (*key_of)(uint32_t number, const void *context), const void *context)
{
    for (size_t gap = next_gap(count); gap; gap = next_gap(gap)) {
        for (size_t i = gap; i < count; i++) {
            uint32_t number = numbers[i];
            uint64_t key = key_of(number, context);
            size_t place = i;
            for (; place >= gap && key_of(numbers[place - gap], context) > key; place -= gap)
                numbers[place] = numbers[place - gap];
            numbers[place] = number;
        }
    }
}
