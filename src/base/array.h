/* Arrays of any type that grow on demand.
 *
 * Ownership: the caller frees `items`. Growing may move them, so pointers to items last until then.
 * Threads: one at a time for each array. It uses malloc, so it is not for signal handlers. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* All zero is an empty array; free(array.items) releases it. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Raises the count to at least `wanted`, with new items zeroed. 0 or -ENOMEM. */
#define ARRAY_EXTEND(array, wanted)                                                                \
    tare_array_extend(&(array)->items, &(array)->count, &(array)->capacity, (wanted),              \
                      sizeof(__typeof__(*(array)->items)))

/* A pointer to a new zeroed last item, or NULL. */
#define ARRAY_APPEND(array)                                                                        \
    (ARRAY_EXTEND(array, (array)->count + 1) ? NULL : &(array)->items[(array)->count - 1])

/* For the macros. `items` is the address of the array's pointer, and `size` that of one item. */
int tare_array_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t size);
