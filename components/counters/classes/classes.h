/* The classes of the sysfs source. Each offers the events of one kind of device to a scan. To add
 * one, write its file, declare it here, and list it in sysfs.c and local.mk.
 *
 * Ownership: they keep no memory.
 * Threads: a scan runs under the lock of lock.h. */
#pragma once

#include "counters/scan.h"

void scan_block(struct scan *scan);
void scan_cray(struct scan *scan);
void scan_cxi(struct scan *scan);
void scan_hwmon(struct scan *scan);
void scan_named_file(struct scan *scan);
void scan_net(struct scan *scan);
void scan_numa(struct scan *scan);
void scan_powercap(struct scan *scan);
void scan_thermal(struct scan *scan);
