#pragma once

#include "counters/scan.h"

enum {
    WIDTH_VARIES = 1 /* as a fact's `bits`: 32, or 64 on a port with extended counters */
};

extern const struct fact port_facts[];   /* of counters/ and counters_ext/ */
extern const struct fact queue_facts[];  /* of hw_counters/; the last has no unit */
extern const struct fact driver_facts[]; /* of the rest of hw_counters/ */
