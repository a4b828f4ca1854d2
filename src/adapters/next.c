#include "adapters/next.h"

#include <errno.h>

#include "adapters/dynamic.h"

static struct dynamic dynamic_in(const struct link_map *map)
{
    return (struct dynamic){map->l_addr, map->l_ld};
}

/* The first object after this adapter that defines `name`. No lock is needed, since the search ends
 * at libc, and the loader's list up to there never changes. */
static const struct link_map *next_with(const char *name)
{
    const struct link_map *map = _r_debug.r_map;

    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    while (map && (map->l_ld == _DYNAMIC || !dynamic_symbol(dynamic_in(map), name)))
        map = map->l_next;
    return map;
}

static int fail(void)
{
    return ENOSYS;
}

void *next_find(void *_Atomic *next, const char *name)
{
    const struct link_map *map = next_with(name);
    void *function = map ? dynamic_function(dynamic_in(map), name) : (void *)fail;

    *next = function;
    return function;
}

static bool is_libcs(const char *name)
{
    const struct link_map *map = next_with(name);

    return map && dynamic_defines_version(dynamic_in(map), "GLIBC_PRIVATE");
}

bool next_locks_are_libcs(void)
{
    return is_libcs("pthread_mutex_lock") && is_libcs("pthread_mutex_trylock") &&
           is_libcs("pthread_rwlock_wrlock");
}
