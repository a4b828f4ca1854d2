/* A hash of one multiplication, for the small tables that adapters read in every call.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread and any signal handler may call it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/hot.h"

/* 2^64 divided by the golden ratio. A product with it has top bits that depend on all of a key. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* The index of `key` in a table of 2^bits entries. */
HOT size_t hash_index(uint64_t key, unsigned bits)
{
    return key * HASH_MULTIPLIER >> (64 - bits);
}
