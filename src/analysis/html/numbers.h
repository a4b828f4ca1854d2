/* Writes numbers in a compact form. The bulk of the page's data is lists of them, which
 * script/unpack.js reads.
 *
 * Ownership: it allocates nothing.
 * Threads: one thread for each stream, which it does not lock. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Seven bits a byte, the lowest first. All bytes but the last have the high bit. */
static inline void put_number(FILE *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        putc_unlocked((int)(number & 0x7f) | 0x80, out);
    putc_unlocked((int)number, out);
}

/* Its lowest bit is the sign. */
static inline void put_signed(FILE *out, int64_t number)
{
    put_number(out, number < 0 ? 2 * ~(uint64_t)number + 1 : 2 * (uint64_t)number);
}

static inline void put_double(FILE *out, double number)
{
    uint64_t bits;

    memcpy(&bits, &number, sizeof bits);
    bits = htole64(bits);
    fwrite_unlocked(&bits, sizeof bits, 1, out);
}
