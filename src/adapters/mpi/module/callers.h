/* Finds the program's own call where MPI is reached through a binding for Fortran or C++, or
 * through another tool.
 *
 * The stack is unwound only when a return address is first met. That gives the size of its frame,
 * so later calls read the next return address straight from the stack.
 *
 * Ownership: it allocates nothing of its own; the sizes are in libtare's table of sites.
 * Threads: any thread may call it, for its own stack. A frame's first use may take locks. */
#pragma once

#include "adapters/mpi/module/call.h"

enum {
    CALLEE_SHIFT = 48,    /* no address has a bit from here on */
    CALLEE_NUMBERS = 1024 /* that fit between there and the tag of a site's key */
};

/* For a site that depends on the callee too. `number` is below CALLEE_NUMBERS. */
HOT uint64_t with_callee(uintptr_t address, uint64_t number)
{
    return address + (number << CALLEE_SHIFT);
}

HOT uintptr_t without_callee(uint64_t address)
{
    return address % (UINT64_C(1) << CALLEE_SHIFT);
}

/* `address` lies in the call of MPI's function. It is also the result if no better one is found. */
__attribute__((visibility("hidden"))) uintptr_t caller_in_program(const struct wrapped_call *call,
                                                                  const struct target *target,
                                                                  const struct callee *callee,
                                                                  uintptr_t address);
