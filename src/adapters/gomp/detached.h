/* Ends the span of a detached task, when both its body has ended and its event has been fulfilled.
 *
 * Ownership: whichever of the two comes first is kept in a map until the other comes.
 * Threads: any thread may call it, but no signal handler, since it takes a mutex. */
#pragma once

#include "tare.h"

void detached_body_ended(uintptr_t event, tare_region_t region, uint64_t id, uint64_t now);
