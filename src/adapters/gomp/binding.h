/* Finds the OpenMP runtime to which the loader would have bound some code, had we not been in
 * between. A process may hold several, as Python does with packages that each bundle their own.
 *
 * Ownership: it allocates nothing. A struct object lasts while its library is loaded.
 * Threads: any thread may call it, but no signal handler. binding_of may wait for another thread's
 * dlopen. */
#pragma once

#include "adapters/dynamic.h"
#include "base/objects.h"

static inline struct dynamic tables_of(const struct object *object)
{
    return (struct dynamic){object->bias, object->dynamic};
}

/* Whether it offers libgomp's functions, as LLVM's and Intel's runtimes do too. */
bool is_runtime(const struct object *object);
bool is_libgomp(const struct object *object);

/* Finds the runtime of the code at `address`. False if that code calls none, as when the address is
 * where a tail call returns to. */
bool binding_of(uintptr_t address, struct object *runtime);

/* The same for the calls that clang makes. */
bool llvm_binding_of(uintptr_t address, struct object *runtime);

/* For a call whose address tells nothing: libgomp if it is loaded, since code for libomp mostly
 * calls names that we do not wrap, and otherwise any runtime. */
bool likeliest_runtime(struct object *runtime);
