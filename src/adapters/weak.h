/* Changes what a loaded object's references lead to. A program may test a weak reference to learn
 * whether it has a library, and must not find a wrapper of ours where that library is missing.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread may call it, but no signal handler, since it takes the loader's lock. */
#pragma once

#include "adapters/dynamic.h"

#pragma GCC visibility push(hidden)

/* Clears the object's weak references to the names that are wrapped, where only this library
 * defines them. */
void weak_imports_clear(struct dynamic object, bool (*is_wrapped)(const char *name));

/* Makes the import lead to `function`, even where the loader has made its word read-only. */
void import_bind(struct import import, void *function);

#pragma GCC visibility pop
