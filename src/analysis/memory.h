/* Allocation that cannot fail, and macros for growing arrays. Analysis runs only in the `tare`
 * command, which has nothing better to do without memory than to say so and exit.
 *
 * Ownership: the caller frees what these return, and an array's `items`. A pointer into an array or
 * a map lasts until that next grows.
 * Threads: any, but one at a time for each array or map. */
#pragma once

#include <stdlib.h>

#include "base/array.h"
#include "base/map.h"
#include "base/names.h"

__attribute__((noreturn)) void out_of_memory(void);

/* For the result of an allocation. */
static inline void *must(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

/* `count` zeroed items. */
#define NEW(type, count) ((type *)must(calloc((count) + 1, sizeof(type))))

/* The address of an item, after growing the array to hold it. `index` is evaluated first. */
#define AT(array, index)                                                                           \
    __extension__({                                                                                \
        size_t at_ = (index);                                                                      \
        if (at_ >= (array)->count && ARRAY_EXTEND(array, at_ + 1))                                 \
            out_of_memory();                                                                       \
        if (!(array)->items)                                                                       \
            __builtin_unreachable();                                                               \
        &(array)->items[at_];                                                                      \
    })

/* The address of a new last item, which is zeroed. */
#define PUSH(array) AT(array, (array)->count)

/* Adds zeroed items until it has at least so many. */
#define GROW(array, wanted)                                                                        \
    do {                                                                                           \
        size_t wanted_ = (wanted);                                                                 \
        if (wanted_ > (array)->count && ARRAY_EXTEND(array, wanted_))                              \
            out_of_memory();                                                                       \
    } while (0)

/* As PUSH, but quicker, since the item may not be zeroed. The caller fills all of it. */
#define APPEND(array)                                                                              \
    ((array)->count < (array)->capacity ? &(array)->items[(array)->count++] : PUSH(array))

#define EACH(item, array)                                                                          \
    for (__auto_type item = (array)->items; (item) && (item) < (array)->items + (array)->count;    \
         (item)++)

#define SORT(array, compare)                                                                       \
    do {                                                                                           \
        if ((array)->count)                                                                        \
            qsort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare);   \
    } while (0)

/* -1, 0 or 1, for the functions that SORT takes. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The key's value. That of a new key is 0. */
static inline uint64_t *map_at(struct tare_map *map, uint64_t a, uint64_t b)
{
    return must(tare_map_add(map, a, b));
}

/* For a map from keys to the indexes of an array. A new key is given the index `next`. */
static inline size_t map_index(struct tare_map *map, uint64_t a, uint64_t b, size_t next)
{
    uint64_t *index_plus_one = map_at(map, a, b);

    if (!*index_plus_one)
        *index_plus_one = next + 1;
    return *index_plus_one - 1;
}

/* A new text is copied, and gets the next number. */
static inline uint32_t number_of_text(struct tare_names *texts, const char *text)
{
    int number = tare_names_add(texts, text);

    if (number < 0)
        out_of_memory();
    return number;
}

/* Asks that the next `size` bytes from malloc lie in huge pages. */
void prefer_huge_pages(size_t size);

/* As printf, into a text from malloc. */
char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

static inline void free_text(char **text)
{
    free(*text);
}

/* Declares a text that is released when its block ends. */
#define OWNED __attribute__((cleanup(free_text))) char
