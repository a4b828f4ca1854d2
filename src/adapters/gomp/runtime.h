/* The OpenMP runtimes that are loaded, with the functions to which our wrappers pass their calls
 * on.
 *
 * Ownership: runtimes are in a static table. One is free again after its library has been unloaded.
 * Threads: any thread may call it. Threads that race store the same values. Finding a function
 * takes the loader's lock. */
#pragma once

#include <stdatomic.h>

#include "adapters/gomp/entries.h"
#include "base/hot.h"
#include "base/objects.h"

struct omp_runtime {
    void *_Atomic entries[ENTRY_COUNT];
    _Atomic uintptr_t start; /* of its library; 0 while this one is free */

    /* Whether its calls are recorded here. Any other runtime reports through OMPT. It is also false
     * if libtare is of another build. */
    _Atomic bool is_libgomp;
};

extern __attribute__((visibility("hidden"))) struct omp_runtime runtimes[];

/* For a call whose runtime cannot be told. Its functions are the first that are found. */
extern __attribute__((visibility("hidden"))) struct omp_runtime unknown_runtime;

extern __attribute__((visibility("hidden"))) _Atomic bool runtimes_are_in_use;

/* These three need much stack. */
struct omp_runtime *runtime_of(const struct object *object);
void runtimes_forget_unloaded(void);
uint32_t runtime_note_at(uintptr_t address);

/* A note, as in a site, says to which runtime the calls from some address go. It is the runtime's
 * index plus 1, or NO_RUNTIME where a tail call has hidden the caller, or 0 if it is not known. */
#define NO_RUNTIME UINT32_MAX

HOT uint32_t note_of_runtime(const struct omp_runtime *runtime)
{
    return runtime - runtimes + 1;
}

HOT struct omp_runtime *runtime_of_note(uint32_t note)
{
    return &runtimes[note - 1];
}

void *runtime_find_entry(struct omp_runtime *runtime, enum gomp_entry entry);

HOT void *runtime_entry(struct omp_runtime *runtime, enum gomp_entry entry)
{
    void *function = atomic_load_explicit(&runtime->entries[entry], memory_order_relaxed);

    return RARELY(!function) ? runtime_find_entry(runtime, entry) : function;
}

/* Calls omp_get_level, or another function that takes nothing and returns an int. */
#define ASK(runtime, name) ((int (*)(void))runtime_entry(runtime, ENTRY_##name))()
