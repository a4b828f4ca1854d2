/* The runtimes to which calls are passed on. */
#pragma once

#include <stdatomic.h>

#include "adapters/gomp/entries.h"
#include "base/hot.h"
#include "base/objects.h"

struct runtime {
    void *_Atomic entries[ENTRY_COUNT];
    _Atomic uintptr_t start;
    /* Any other reports through OMPT, so its calls pass through. So do all if libtare is not ours.
     */
    _Atomic bool is_libgomp;
};

extern __attribute__((visibility("hidden"))) struct runtime runtimes[];

/* For a call whose runtime cannot be told. Its functions are the first that are found. */
extern __attribute__((visibility("hidden"))) struct runtime unknown_runtime;

extern __attribute__((visibility("hidden"))) _Atomic bool runtimes_are_in_use;

/* Both are for use aside. */
struct runtime *runtime_of(const struct object *object);
void runtimes_forget_unloaded(void);

void *runtime_find_entry(struct runtime *runtime, enum entry entry);

HOT void *runtime_entry(struct runtime *runtime, enum entry entry)
{
    void *function = atomic_load_explicit(&runtime->entries[entry], memory_order_relaxed);

    return RARELY(!function) ? runtime_find_entry(runtime, entry) : function;
}

/* For omp_get_level and its like. */
#define ASK(runtime, name) ((int (*)(void))runtime_entry(runtime, ENTRY_##name))()
