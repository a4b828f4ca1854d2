/* Finds what a binary tells about code that has no symbol. Only the reader of traces uses it.
 *
 * Ownership: it allocates nothing. Texts last as long as the binary.
 * Threads: any thread may call it. stripped_chosen_function takes the loader's lock. */
#pragma once

#include "symbols/binary.h"

/* Where the function that holds `address` starts, by the table for unwinding; or 0. */
uint64_t stripped_function_start(const struct binary *binary, uint64_t address);

/* If `address` lies in the procedure linkage table: the symbol that its stub calls, or an empty
 * text if that is not known. Otherwise NULL. */
const char *stripped_stub_target(const struct binary *binary, uint64_t address);

/* A library may choose among versions of a function, such as memcpy, when it is loaded. If this
 * process has the same library, and its choice starts at `start`: that function's symbol. */
const char *stripped_chosen_function(const struct binary *binary, uint64_t start);
