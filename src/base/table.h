/* Memory for a table of megabytes, of which a program touches a few pages. As a static array it
 * would lie between the loader and the program's libraries, and that distance alone made LULESH 1%
 * slower.
 *
 * Ownership: the memory is zeroed, and is never released.
 * Threads: any, and signal handlers. */
#pragma once

#include <sys/mman.h>

/* NULL when memory runs out. */
static inline void *table_map(size_t size)
{
    void *table = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    return table == MAP_FAILED ? NULL : table;
}
