/* What a loaded copy of Kokkos would do with a tool. It is often linked statically, and tells
 * nobody its version, so it is known by its messages. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct kokkos {
    const char *path;
    uintptr_t bias;
    const char *constants; /* the segment */
    size_t size;
};

/* Whether the string lies among the constants of a Kokkos that can load a tool. */
bool kokkos_at(const char *constant, struct kokkos *found);

bool kokkos_has_text(const struct kokkos *kokkos, const char *text);
bool kokkos_fences_for_tools(const struct kokkos *kokkos);
bool kokkos_announces_tools(const struct kokkos *kokkos);

/* Whether the program has set any, which a tool would replace. False if it has no symbols. */
bool kokkos_has_callbacks(const struct kokkos *kokkos);
