/* A detached task's span ends when both its body has ended and its event is fulfilled. */
#pragma once

#include "tare.h"

void detached_body_ended(uintptr_t event, tare_region_t region, uint64_t id, uint64_t now);
