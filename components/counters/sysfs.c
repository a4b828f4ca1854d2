/* The sysfs source. A class is one kind of device, such as network interfaces; each has a file
 * in classes/ and a row here. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "counters/classes/classes.h"
#include "counters/counter_source.h"

static const struct {
    const char *prefix; /* of its events' names */
    void (*scan)(struct scan *scan);
    const char *folder; /* named in the message about an unknown event */
} classes[] = {
    {"net:", scan_net, "class/net"},
    {"block:", scan_block, "block"},
    {"powercap:", scan_powercap, "class/powercap"},
    {"hwmon:", scan_hwmon, "class/hwmon"},
    {"thermal:", scan_thermal, "class/thermal"},
    {"numa:", scan_numa, "devices/system/node"},
    {"cxi:", scan_cxi, "class/cxi"},
    {"cray:", scan_cray, "cray/pm_counters"},
    {"counter:", scan_named_file, ""},
    {"gauge:", scan_named_file, ""},
};

static void scan_classes(struct scan *scan)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (scan_wants(scan, classes[i].prefix))
            classes[i].scan(scan);
}

static struct native_table table = {.source = "sysfs", .scan = scan_classes};

/* Any file under the root can be named, so only a missing or empty root leaves nothing to offer. */
static int probe(char *reason, size_t size)
{
    struct walk walk;
    int count = native_table_count(&table, &walk);

    if (count)
        return count;
    LISTING root = walk_folder(&walk, tare_sysfs_root());
    if (root.count || walk.error)
        return 0;
    snprintf(reason, size, "%s is missing or empty", tare_sysfs_root());
    return -ENODEV;
}

static int lookup(const char *name)
{
    return native_table_lookup(&table, name);
}

static void explain(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (strncasecmp(name, classes[i].prefix, strlen(classes[i].prefix)) == 0)
            native_table_explain(&table, name, classes[i].folder);
}

COUNTER_SOURCE(
    sysfs, "Network, Slingshot, disk, energy, sensor and NUMA counters, and any number in sysfs");
