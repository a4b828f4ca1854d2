/* The part of topology.h that calls hwloc. Programs and MPIs bring their own versions of that. */
#pragma once

#include <sched.h>
#include <stddef.h>

extern const struct hwloc_plugin {
    void (*avoid)(const cpu_set_t *busy);

    /* `nodes` has each adapter's NUMA node, or -1. */
    int (*find_nearest)(const char *const *adapters, const int *nodes, size_t count);
} tare_hwloc;
