#include "counters/hwloc_plugin.h"

#include <errno.h>
#include <hwloc.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"

static hwloc_topology_t load(bool with_devices)
{
    /* "x86" binds the calling thread to each processor in turn. The others would start the drivers
     * of GPUs and displays, or repeat what sysfs tells. */
    static const char *const unwanted[] = {"x86",  "pci",  "opencl",    "cuda",
                                           "nvml", "rsmi", "levelzero", "gl"};
    hwloc_topology_t topology;

    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                      unwanted[i]);
    if (with_devices)
        hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    if (hwloc_topology_load(topology) == 0)
        return topology;
    hwloc_topology_destroy(topology);
    return NULL;
}

static hwloc_bitmap_t bitmap_of(const cpu_set_t *cpus)
{
    hwloc_bitmap_t bitmap = hwloc_bitmap_alloc();

    for (int cpu = 0; bitmap && cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, cpus))
            hwloc_bitmap_set(bitmap, cpu);
    return bitmap;
}

/* To all cores or processors, as `type` says, that hold no busy processor. */
static bool bind_to_idle(hwloc_topology_t topology, hwloc_obj_type_t type, hwloc_cpuset_t busy)
{
    hwloc_bitmap_t idle = hwloc_bitmap_alloc();
    hwloc_obj_t part = NULL;

    if (!idle)
        return false;
    while ((part = hwloc_get_next_obj_by_type(topology, type, part)))
        if (!hwloc_bitmap_intersects(part->cpuset, busy))
            hwloc_bitmap_or(idle, idle, part->cpuset);
    bool is_bound = hwloc_set_cpubind(topology, idle, HWLOC_CPUBIND_THREAD) == 0;
    hwloc_bitmap_free(idle);
    return is_bound;
}

static bool bind_away_from(const cpu_set_t *busy)
{
    if (CPU_COUNT(busy) >= sysconf(_SC_NPROCESSORS_ONLN))
        return false;
    hwloc_topology_t topology = load(false);
    if (!topology)
        return false;
    hwloc_bitmap_t taken = bitmap_of(busy);
    bool is_bound = taken && bind_to_idle(topology, HWLOC_OBJ_CORE, taken);
    if (taken && !is_bound)
        is_bound = bind_to_idle(topology, HWLOC_OBJ_PU, taken);
    hwloc_bitmap_free(taken);
    hwloc_topology_destroy(topology);
    return is_bound;
}

static void avoid(const cpu_set_t *busy)
{
    if (!bind_away_from(busy))
        sched_setaffinity(0, sizeof *busy, busy);
}

static hwloc_const_cpuset_t cpus_near(hwloc_topology_t topology, const char *adapter, int node)
{
    hwloc_obj_t numa_node = node < 0 ? NULL : hwloc_get_numanode_obj_by_os_index(topology, node);
    hwloc_obj_t device = NULL;

    if (numa_node)
        return numa_node->cpuset;
    while ((device = hwloc_get_next_osdev(topology, device))) {
        if (!device->name || strcmp(device->name, basename(adapter)) != 0)
            continue;
        hwloc_obj_t parent = hwloc_get_non_io_ancestor_obj(topology, device);
        if (parent)
            return parent->cpuset;
    }
    return hwloc_get_root_obj(topology)->cpuset;
}

/* Lower is nearer: first by how much of the binding is not local to the adapter, then by the size
 * of the smallest part of the machine that holds both the adapter and the processor in use. */
static long distance(hwloc_topology_t topology, hwloc_const_cpuset_t near,
                     hwloc_const_cpuset_t binding, int cpu, hwloc_bitmap_t scratch)
{
    if (hwloc_bitmap_isequal(near, hwloc_get_root_obj(topology)->cpuset))
        return LONG_MAX; /* nothing is known of it */
    hwloc_bitmap_andnot(scratch, binding, near);
    long remote = hwloc_bitmap_weight(scratch);
    hwloc_bitmap_copy(scratch, near);
    hwloc_bitmap_set(scratch, cpu);
    hwloc_obj_t both = hwloc_get_obj_covering_cpuset(topology, scratch);
    return remote * 2 * CPU_SETSIZE + (both ? hwloc_bitmap_weight(both->cpuset) : CPU_SETSIZE);
}

static int find_nearest(const char *const *adapters, const int *nodes, size_t count)
{
    cpu_set_t own;
    bool with_devices = false;
    int cpu = sched_getcpu(), nearest = -ENOMEM;

    if (cpu < 0 || sched_getaffinity(0, sizeof own, &own) != 0)
        return -errno;
    /* Discovering devices is slow and queries their drivers, so sysfs is asked first. */
    for (size_t i = 0; i < count; i++)
        with_devices |= nodes[i] < 0;
    hwloc_topology_t topology = load(with_devices);
    if (!topology)
        return errno ? -errno : -EIO;
    hwloc_bitmap_t binding = bitmap_of(&own), scratch = hwloc_bitmap_alloc();
    long least = 0;
    for (size_t i = 0; binding && scratch && i < count; i++) {
        long far =
            distance(topology, cpus_near(topology, adapters[i], nodes[i]), binding, cpu, scratch);
        if (i == 0 || far < least) {
            least = far;
            nearest = (int)i;
        }
    }
    hwloc_bitmap_free(scratch);
    hwloc_bitmap_free(binding);
    hwloc_topology_destroy(topology);
    return nearest;
}

const struct hwloc_plugin tare_hwloc = {.avoid = avoid, .find_nearest = find_nearest};
