/* Remembers the region that stands for a key, such as an address. Finding one takes no lock. */
#pragma once

#include <stdatomic.h>

#include "base/hot.h"
#include "timing/adapter.h"

enum {
    SITE_BITS = 19 /* room for twice the names that there can be */
};

extern __attribute__((visibility("hidden"))) struct site {
    _Atomic uint64_t key;
    tare_region_t region;
} sites[1 << SITE_BITS];

/* Returns a key's region, or 0 to leave it out. One call runs at a time, with signals blocked. */
typedef tare_region_t site_namer(uint64_t key, const void *context);

tare_region_t site_add(uint64_t key, site_namer *name, const void *context);

HOT size_t site_home(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15 >> (64 - SITE_BITS);
}

/* `key` is not 0. */
HOT tare_region_t site_region(uint64_t key, site_namer *name, const void *context)
{
    const struct site *site = &sites[site_home(key)];

    return RARELY(atomic_load_explicit(&site->key, memory_order_acquire) != key)
               ? site_add(key, name, context)
               : site->region;
}
