/* Questions about the objects that are loaded. None of them loads another. */
#pragma once

#include <stdint.h>

#include "adapters/dynamic.h"

/* No tool wraps it, so it tells which object is the MPI library. */
#define SIGN_OF_MPI "PMPI_Get_version"

#pragma GCC visibility push(hidden)

/* A handle of dlopen for the object that holds `address`, or NULL. */
void *object_open(const void *address);

/* One for an object in which object_symbol finds `name`: that of `caller`, or else one with a real
 * MPI, or else any, or NULL. */
void *object_open_with(const char *name, const void *caller);

/* As dlsym, but never a function of this library. */
void *object_symbol(void *object, const char *name);

/* Those of the object that holds `address`, or empty ones. */
struct dynamic object_tables(const void *address);

/* Its soname, or else its path. */
const char *object_name(void *object);

/* The segment that holds `address`, or that address alone. */
void object_extent(const void *address, uintptr_t *start, uintptr_t *end);

#pragma GCC visibility pop
