/* Tables of the units, descriptions and widths of the files of RDMA drivers, for facts_about.
 *
 * Ownership: they are static.
 * Threads: they never change. */
#pragma once

#include "counters/scan.h"

enum {
    WIDTH_VARIES = 1 /* as a row's `bits`: 32, or 64 on a port with extended counters */
};

extern const struct file_facts port_facts[];   /* of counters/ and counters_ext/ */
extern const struct file_facts queue_facts[];  /* of hw_counters/; any other file has no unit */
extern const struct file_facts driver_facts[]; /* of the rest of hw_counters/ */
