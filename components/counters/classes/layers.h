/* Devices that are stacked on others: a bond on its ports, a VLAN on that, a partition on its disk.
 * Each lies within those below it, as in "tx/eth0/bond0/bond0.5". */
#pragma once

#include "counters/scan.h"

struct lower_devices {
    struct path whole;      /* one that is below it, or empty */
    struct listing listing; /* and more: the names that start with `prefix`, without that */
    const char *prefix;
};

/* For an event whose place is a device of `folder`, and whose extent is the first part of each
 * line. */
void layers_write_extent(const struct native_event *event, const char *folder,
                         struct lower_devices (*lower_of)(const char *folder, const char *device),
                         FILE *out);
