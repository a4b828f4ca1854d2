/* Finds a loaded copy of Kokkos, and its functions that get and set a tool's callbacks. Kokkos is
 * often linked statically, and tells nobody its version, so a copy is recognised by the text of its
 * messages.
 *
 * Ownership: it keeps no memory. A struct kokkos points into the binary, and lasts while that is
 * loaded.
 * Threads: any thread may call it, but no signal handler, since it takes the loader's lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CALLBACKS_MAX = 275
};

/* Kokkos_Profiling_EventSet, which is padded so that its layout never changes. */
struct kokkos_callbacks {
    void *slots[CALLBACKS_MAX];
};

struct kokkos {
    const char *path;
    uintptr_t bias;
    const char *constants; /* the read-only segment that holds its strings */
    size_t constants_size;
    struct kokkos_callbacks (*get_callbacks)(void);
    void (*set_callbacks)(struct kokkos_callbacks);
};

/* Whether this string lies among the constants of a copy of Kokkos. */
bool kokkos_at(const char *constant, struct kokkos *found);

bool kokkos_has_text(const struct kokkos *kokkos, const char *text);

/* Whether it is so old that it waits for each kernel as soon as it has any tool. */
bool kokkos_fences_for_tools(const struct kokkos *kokkos);

/* Fills in the two functions. False if its file does not name them. */
bool kokkos_find_functions(struct kokkos *kokkos);
