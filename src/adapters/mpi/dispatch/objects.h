/* Answers questions about the objects that are loaded, through the loader. None of them loads
 * another.
 *
 * Ownership: the caller closes each handle that it gets, or keeps it so that the object stays
 * loaded.
 * Threads: any thread may call it, but no signal handler. It may wait for another thread's
 * dlopen. */
#pragma once

#include <stdint.h>

#include "adapters/dynamic.h"

/* No tool wraps it, so it tells which object is the MPI library. */
#define MPI_LIBRARY_SYMBOL "PMPI_Get_version"

#pragma GCC visibility push(hidden)

/* A handle of dlopen for the object that holds `address`, or NULL. */
void *object_open(const void *address);

/* A handle for an object in which object_symbol finds `name`: that of `caller`, or else one with a
 * real MPI, or else any. NULL if there is none. */
void *object_open_with(const char *name, const void *caller);

/* As dlsym, but never a function of this library. */
void *object_symbol(void *object, const char *name);

/* The tables of the object that holds `address`, or empty ones. */
struct dynamic object_tables(const void *address);

/* The soname of a handle's object, or else its path. */
const char *object_name(void *object);

/* The segment that holds `address`, or that address alone. */
void object_segment(const void *address, uintptr_t *start, uintptr_t *end);

#pragma GCC visibility pop
