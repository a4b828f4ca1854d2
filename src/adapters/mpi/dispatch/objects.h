/* Questions about the objects that are loaded. None of them loads another. */
#pragma once

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* A handle of dlopen for the object that holds `address`, or NULL. */
void *object_open(const void *address);

/* One for an object in which object_symbol finds `name`: that of `caller`, or else any, or NULL. */
void *object_open_with(const char *name, const void *caller);

/* As dlsym, but never a function of this library. */
void *object_symbol(void *object, const char *name);

/* Its soname, or else its path. */
const char *object_name(void *object);

/* The segment that holds `address`, or that address alone. */
void object_extent(const void *address, uintptr_t *start, uintptr_t *end);

#pragma GCC visibility pop
