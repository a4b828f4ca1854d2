/* Analysis runs only in the `tare` command, which has nothing better to do without memory than to
 * say so and exit. */
#pragma once

#include <stdlib.h>

#include "base/array.h"
#include "base/map.h"
#include "base/names.h"

__attribute__((noreturn)) void out_of_memory(void);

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
#define PUSH(array) AT(array, (array)->count)

/* As PUSH, for a caller that fills the whole item, which may hold anything. */
#define APPEND(array)                                                                              \
    ((array)->count < (array)->capacity ? &(array)->items[(array)->count++] : PUSH(array))

#define EACH(item, array)                                                                          \
    for (__auto_type item = (array)->items; (item) && (item) < (array)->items + (array)->count;    \
         (item)++)

#define SORT(array, compare)                                                                       \
    ((array)->count                                                                                \
         ? qsort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare)     \
         : (void)0)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t *map_at(struct tare_map *map, uint64_t a, uint64_t b)
{
    return must(tare_map_add(map, a, b));
}

static inline uint32_t number_of_text(struct tare_names *texts, const char *text)
{
    int number = tare_names_add(texts, text);

    if (number < 0)
        out_of_memory();
    return number;
}

/* Asks that the next `size` bytes from malloc lie in huge pages. */
void prefer_huge_pages(size_t size);

char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

static inline void free_text(char **text)
{
    free(*text);
}

/* Declares a text that is released when its block ends. */
#define OWNED __attribute__((cleanup(free_text))) char
