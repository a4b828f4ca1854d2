/* Names the chips of class/hwmon. The numbers of its folders change from boot to boot, so a chip
 * goes by its name. Chips that share a name go by NAME-DEVICE, and if they share that too, by
 * NAME-DEVICE-HASH, from their sensors and labels.
 *
 * Ownership: the caller frees the chips, which refer to the names in its listing.
 * Threads: a scan runs under the lock of lock.h. */
#pragma once

#include "counters/scan.h"

struct chip {
    const char *folder;
    bool under_device; /* older drivers keep all their files in device/ */
    struct line driver, name;
    struct line meter; /* an ACPI power meter's oem_info */
    bool ambiguous;    /* while they are being named: another has the same name */
};

/* An array that ends with a chip that has no folder; or NULL when memory runs out. */
struct chip *chips_identify(struct scan *scan, const char *class, struct listing *folders);

/* Where its sensors are. */
struct path chip_path(const char *class, const struct chip *chip);
