#include "base/array.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int tare_array_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t size)
{
    char *memory;

    if (wanted <= *count)
        return 0;
    memcpy(&memory, items, sizeof memory);
    if (wanted > *capacity) {
        size_t grown = wanted > 2 * *capacity ? wanted : 2 * *capacity;
        memory = reallocarray(memory, grown, size);
        if (!memory)
            return -ENOMEM;
        memcpy(items, &memory, sizeof memory);
        *capacity = grown;
    }
    memset(memory + *count * size, 0, (wanted - *count) * size);
    *count = wanted;
    return 0;
}
