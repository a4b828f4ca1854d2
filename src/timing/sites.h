/* For adapters: a table from a place in the program's code, called a site, to the region that
 * stands for it. An adapter passes a `site_maker`, which names the site when it is first met.
 *
 * Ownership: the table is libtare's. A site lasts until its binary is unloaded.
 * Threads: any, and signal handlers. Finding a site takes no lock. */
#pragma once

#include <stdatomic.h>

#include "base/hot.h"
#include "base/map.h"
#include "format/code.h"
#include "timing/adapter.h"

enum {
    SITE_TAG_SHIFT = 58
};

/* A key is a tag and an address, or for SITE_TEXT a hash. Tags keep the adapters' keys apart, and
 * an adapter may use all from its own up to the next. */
enum site_tag {
    SITE_FUNCTION,
    SITE_TEXT,
    SITE_DOACROSS,
    SITE_MPI,
    SITE_OMPT = 4, /* plus a construct */
    SITE_MPI_FRAME = 29,
    SITE_GOMP = 32,
    SITE_PTHREAD = 58,
};

HOT uint64_t site_key(unsigned tag, uintptr_t address)
{
    return (uint64_t)tag << SITE_TAG_SHIFT | address;
}

HOT uintptr_t site_address(uint64_t key)
{
    return key & ((UINT64_C(1) << SITE_TAG_SHIFT) - 1);
}

struct __attribute__((aligned(8))) site {
    tare_region_t region; /* 0 leaves it out */
    uint32_t note;        /* the adapter's own */
};

struct site_slot {
    _Atomic uint64_t key;
    struct site site;
};

/* Until the first site is added, it has one empty slot. */
extern struct site_table {
    _Atomic size_t last; /* the highest index, which serves as a mask */
    struct site_slot *_Atomic slots;
} tare_sites;

/* It runs on the spare stack, with no lock, and maybe on several threads at once for one key. */
typedef struct site site_maker(uint64_t key, const void *context);

struct site tare_site_add(uint64_t key, site_maker *make, const void *context);

/* Each adapter has its own of these two, in adapters/libtare.c. `visible_sites` is an empty table
 * until the adapter knows that libtare is of its build, so a site that is found needs no other
 * check. It costs nothing: reaching tare_sites directly would take a pointer too, the loader's. */
extern __attribute__((visibility("hidden"))) const struct site_table *_Atomic visible_sites;
__attribute__((visibility("hidden"))) struct site site_add(uint64_t key, site_maker *make,
                                                           const void *context);

/* Where the search for a key starts. Neighbouring code has neighbouring slots, so that a program's
 * sites share a few pages. The bits above the address must all reach the product's low bits. */
HOT struct site_slot *site_first_slot_in(const struct site_table *table, uint64_t key)
{
    /* Acquire: the slots are at least so many. */
    size_t last = atomic_load_explicit(&table->last, memory_order_acquire);

    return atomic_load_explicit(&table->slots, memory_order_relaxed) +
           ((key / 16 + (key >> 48) * HASH_MULTIPLIER_32) & last);
}

HOT struct site_slot *site_first_slot(uint64_t key)
{
    return site_first_slot_in(atomic_load_explicit(&visible_sites, memory_order_relaxed), key);
}

/* The site if it lies in its first slot, else all zero. */
HOT struct site site_in_first_slot(uint64_t key)
{
    const struct site_slot *slot = site_first_slot(key);

    if (RARELY(atomic_load_explicit(&slot->key, memory_order_acquire) != key))
        return (struct site){0};
    return slot->site;
}

/* `key` is not 0. All zero if the table is full, if tare itself has called this code, or if
 * libtare is of another build. */
HOT struct site site_find(uint64_t key, site_maker *make, const void *context)
{
    const struct site_slot *slot = site_first_slot(key);

    if (RARELY(atomic_load_explicit(&slot->key, memory_order_acquire) != key))
        return site_add(key, make, context);
    return slot->site;
}

/* Its region is 0 from now on, and its note is what the region was. */
void tare_site_switch_off(uint64_t key);

/* After a dlclose: other code may come to have the same addresses. */
void tare_sites_forget_unloaded(void);

/* For a maker: the region of a function, or of a `construct`. `place` has this process's addresses,
 * and no path. Where nothing needs the name during the run, it is looked up afterwards. */
tare_region_t tare_code_region(const char *construct, enum trace_kind kind,
                               const struct code *place);

/* For a maker: a name that no region has, so that it is always looked up afterwards. */
tare_region_t tare_code_name(const char *prefix, enum trace_kind kind, uintptr_t address);

/* For a maker: a word in which it can note something about the binary at `address`, or NULL. It
 * starts as 0, and again after a dlclose. From now on that binary's sites are forgotten with it, as
 * after tare_code_region. */
_Atomic uint32_t *tare_binary_note(uintptr_t address);

/* For a maker that needs a function's name at once. */
void tare_function_name(char name[TRACE_TEXT_MAX + 1], uintptr_t address);
