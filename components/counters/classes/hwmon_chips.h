/* The chips of class/hwmon. The numbers of its folders change from boot to boot, so a chip goes by
 * its name; chips that share one, by NAME-DEVICE; and if they share that too, by NAME-DEVICE-HASH,
 * from their sensors and labels. */
#pragma once

#include "counters/scan.h"

struct chip {
    const char *folder;
    bool under_device; /* older drivers keep all their files in device/ */
    struct line driver, name;
    struct line meter; /* an ACPI power meter's oem_info */
    bool ambiguous;
};

/* From malloc, and ended by one with no folder; or NULL. They refer to `folders`. */
struct chip *chips_identify(struct scan *scan, const char *class, struct listing *folders);

/* Where its sensors are. */
struct path chip_path(const char *class, const struct chip *chip);
