/* Finds the program's own call where MPI is reached through a binding for Fortran or C++, or
 * through another tool.
 *
 * The stack is unwound only when a return address is first met. That gives the size of its frame,
 * so later calls read the next return address straight from the stack. */
#pragma once

#include "adapters/mpi/module/call.h"

enum {
    CALLEE_SHIFT = 48 /* in a site's address, the bits from here on may tell callees apart */
};

/* `address` lies in the call of `call`'s wrapper. It is also the result if no better one is found.
 */
__attribute__((visibility("hidden"))) uintptr_t caller_in_program(const struct call *call,
                                                                  const struct target *target,
                                                                  const struct callee *callee,
                                                                  uintptr_t address);
