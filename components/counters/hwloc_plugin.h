/* The part of topology.h that calls hwloc. It is a plugin, loaded only when it is needed, since
 * programs and MPI libraries bring their own versions of hwloc.
 *
 * Ownership: each call loads a topology and frees it again.
 * Threads: any thread may call it, but not from a signal handler. */
#pragma once

#include <sched.h>
#include <stddef.h>

extern const struct hwloc_plugin {
    void (*avoid)(const cpu_set_t *busy);

    /* `nodes` has each adapter's NUMA node, or -1. */
    int (*find_nearest)(const char *const *adapters, const int *nodes, size_t count);
} tare_hwloc;
