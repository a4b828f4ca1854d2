/* Writes the extent (see base/source.h) of a device that is stacked on others: a bond on its
 * ports, a VLAN on that, a partition on its disk. Its traffic is a part of theirs, so the lowest
 * comes first, as in "tx/eth0/bond0/bond0.5".
 *
 * Ownership: it frees the listings that `lower_of` returns.
 * Threads: it runs under the lock of lock.h. */
#pragma once

#include "counters/scan.h"

/* The devices just below one. */
struct lower_devices {
    struct path whole;      /* one that is below it, or empty */
    struct listing listing; /* and more: the names that start with `prefix`, without that */
    const char *prefix;
};

/* Writes a line for each lowest device. The event's `location` names a device of `folder`, and its
 * file's `extent` starts each line. */
void layers_write_extent(const struct native_event *event, const char *folder,
                         struct lower_devices (*lower_of)(const char *folder, const char *device),
                         FILE *out);
