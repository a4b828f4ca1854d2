/* Undoes bindings to this library that would change a program: a weak reference that would have
 * been null, and a call that would have reached a library's own serial stubs.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread may call it, but no signal handler, since it takes the loader's lock. */
#pragma once

#include "adapters/dynamic.h"

/* The object's start-up code normally has done this. It may change errno. */
__attribute__((visibility("hidden"))) void imports_clear_weak(struct dynamic tables);
