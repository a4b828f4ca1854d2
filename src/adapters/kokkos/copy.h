/* A loaded copy of Kokkos. It is often linked statically, and tells nobody its version, so it is
 * known by its messages. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CALLBACKS_MAX = 275
};

/* Kokkos_Profiling_EventSet, which is padded so that its layout never changes. */
struct callbacks {
    void *slots[CALLBACKS_MAX];
};

struct kokkos {
    const char *path;
    uintptr_t bias;
    const char *constants; /* the segment */
    size_t size;
    struct callbacks (*get_callbacks)(void);
    void (*set_callbacks)(struct callbacks);
};

/* Whether the string lies among the constants of a Kokkos. */
bool kokkos_at(const char *constant, struct kokkos *found);

bool kokkos_has_text(const struct kokkos *kokkos, const char *text);
bool kokkos_fences_for_tools(const struct kokkos *kokkos);

/* Fills in the two functions. False if its file does not name them. */
bool kokkos_find_functions(struct kokkos *kokkos);
