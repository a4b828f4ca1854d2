/* A hash of one multiplication, for the small tables that adapters read in every call.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread and any signal handler may call it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/hot.h"
#include "base/map.h"

/* The index of `key` in a table of 2^bits entries. */
HOT size_t hash_index(uint64_t key, unsigned bits)
{
    return key * HASH_MULTIPLIER >> (64 - bits);
}
