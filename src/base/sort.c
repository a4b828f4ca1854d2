#include "base/sort.h"

/* A Shell sort. */
void sort_by_key(uint32_t *numbers, size_t count,
                 uint64_t (*key_of)(uint32_t number, const void *context), const void *context)
{
    for (size_t gap = count; (gap = gap == 2 ? 1 : gap * 5 / 11);) {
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
