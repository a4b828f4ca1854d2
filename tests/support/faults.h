/* Counts the calls that tare makes, and makes chosen ones fail. Link with $(link_faults). */
#pragma once

#include <stdatomic.h>

enum call {
    CALL_ALLOCATE,
    CALL_OPEN,
    CALL_READ,
    CALL_WRITE,
    CALL_KINDS
};

extern struct fault {
    atomic_long calls;
    atomic_long failing;   /* the call with this number, from 1, fails */
    atomic_int descriptor; /* as does each read of this descriptor, unless it is 0 */
    int error;
} faults[CALL_KINDS];
