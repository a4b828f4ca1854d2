/* A program may test a weak reference to learn whether it has a library that we only wrap. */
#pragma once

#include "adapters/dynamic.h"

#pragma GCC visibility push(hidden)

/* Clears the object's weak references to the names that are wrapped, where only this library
 * defines them. */
void weak_imports_clear(struct dynamic object, bool (*is_wrapped)(const char *name));

/* Also where the loader has made its word read-only. */
void import_bind(struct import import, void *function);

#pragma GCC visibility pop
