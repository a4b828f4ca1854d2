/* Which OpenMP runtime the loader would have given some code, had we not been in between. A process
 * may hold several, as Python does with packages that each bundle their own. */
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

/* False if the code calls no runtime, so that `address` is where a tail call returns to. */
bool binding_of(uintptr_t address, struct object *runtime);

/* The same for the calls that clang makes. */
bool llvm_binding_of(uintptr_t address, struct object *runtime);

/* For a call that tells nothing. Most code for libomp calls other names than we stand in front of.
 */
bool likeliest_runtime(struct object *runtime);
