/* Where in the program a construct is, from the return address that the runtime reports. */
#pragma once

#include "adapters/ompt/stack.h"
#include "base/objects.h"

extern __attribute__((visibility("hidden"))) struct object runtime_object;

/* `inside` is any address of the runtime. */
void places_start(const void *inside);

struct site make_site(uint64_t key, const void *unused);

HOT bool is_in_runtime(const void *address)
{
    return (uintptr_t)address - runtime_object.start < runtime_object.end - runtime_object.start;
}

HOT tare_region_t name_here(enum construct construct, const void *address)
{
    uintptr_t call = address ? (uintptr_t)address - 1 : 0;

    return site_find(site_key(SITE_OMPT + construct, call), make_site, NULL).region;
}

/* 0 if this call is not recorded. */
HOT tare_region_t region_here(enum construct construct, const void *address)
{
    return within_budget(construct, name_here(construct, address));
}

/* For where the runtime reports an address of its own. NULL if the stack does not tell. */
const void *find_call_into_runtime(void);

/* Whether a callback that returns to `address` is about a single of GCC's. */
bool is_gcc_single(const void *address);
