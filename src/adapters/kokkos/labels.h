/* Gives the region for a label of Kokkos. Each function returns 0 for what cannot be measured.
 *
 * Ownership: labels stay the caller's, and need last only for the call.
 * Threads: any thread may call it. A label's first use may take libtare's lock. */
#pragma once

#include <stdbool.h>

#include "tare.h"

tare_region_t region_of_label(const char *label);

/* `is_launch` if the kernel goes on after its end has been reported. */
tare_region_t region_of_kernel(const char *label, bool is_launch);

tare_region_t region_of_copy(const char *to, const char *from);
