/* Tells which calls of POSIX threads are the program's own. Those of an MPI library, an OpenMP
 * runtime, a launcher or tare itself are not: their waits are part of what other adapters record,
 * or of no interest.
 *
 * Ownership: it never calls malloc, which may be the caller.
 * Threads: any thread may call it. The first call from an address takes the loader's lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* An address inside the call of the function that uses this. */
#define CALLER ((uintptr_t)__builtin_return_address(0) - 1)

/* Whether the code at `address` is the program's, in a process that this adapter may record. It
 * starts no trace. */
bool is_programs_code(uintptr_t address);

/* If the call is the program's, and its thread is traced or now becomes so: the place to name it
 * after. Otherwise 0. */
uintptr_t place_of_call(uintptr_t caller);

/* Says once why nothing is recorded, if a sanitizer is the reason. */
void log_sanitizer(void);
