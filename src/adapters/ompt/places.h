/* Finds the region of a construct from the return address that the runtime reports with it.
 *
 * Ownership: it allocates nothing of its own; the regions are in libtare's table of sites.
 * Threads: places_start comes first, and then any thread may call it. An address's first use may
 * take a lock. */
#pragma once

#include "adapters/ompt/stack.h"
#include "base/objects.h"

/* The library that holds the runtime. */
extern __attribute__((visibility("hidden"))) struct object runtime_object;

/* `inside` is any address of the runtime. */
void places_start(const void *inside);

struct site make_ompt_site(uint64_t key, const void *unused);

HOT bool is_in_runtime(const void *address)
{
    return (uintptr_t)address - runtime_object.start < runtime_object.end - runtime_object.start;
}

HOT tare_region_t region_of_call(enum construct construct, const void *address)
{
    uintptr_t call = address ? (uintptr_t)address - 1 : 0;

    return site_find(site_key(SITE_OMPT + construct, call), make_ompt_site, NULL).region;
}

/* As region_of_call, but 0 if the budget leaves this call out. */
HOT tare_region_t recorded_region(enum construct construct, const void *address)
{
    return within_budget(construct, region_of_call(construct, address));
}

/* Unwinds the stack to the program's call, for where the runtime reports an address of its own.
 * NULL if the stack does not tell. */
const void *find_call_into_runtime(void);

/* Whether a callback that returns to `address` is about a single construct that GCC has
 * compiled. */
bool is_gcc_single(const void *address);
