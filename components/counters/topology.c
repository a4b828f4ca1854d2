#include "counters/topology.h"

#include <errno.h>
#include <stdlib.h>

#include "base/plugin.h"
#include "counters/hwloc_plugin.h"
#include "counters/tree.h"

/* The unit tests link it, since they run before anything is installed. */
#pragma weak tare_hwloc

static const struct hwloc_plugin *hwloc(void)
{
    return &tare_hwloc ? &tare_hwloc : plugin_load("hwloc");
}

void topology_avoid(const cpu_set_t *busy)
{
    const struct hwloc_plugin *plugin = hwloc();

    if (plugin)
        plugin->avoid(busy);
}

static int numa_node_of(const char *adapter)
{
    struct line line = walk_line(NULL, path_of("%s/device/numa_node", adapter).text);

    return line.text[0] ? (int)strtol(line.text, NULL, 10) : -1;
}

int topology_nearest(const char *const *adapters, size_t count)
{
    if (count == 1)
        return 0;
    const struct hwloc_plugin *plugin = hwloc();
    if (!plugin)
        return -ELIBACC;
    int *nodes = calloc(count, sizeof *nodes);
    if (!nodes)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        nodes[i] = numa_node_of(adapters[i]);
    int nearest = plugin->find_nearest(adapters, nodes, count);
    free(nodes);
    return nearest;
}
