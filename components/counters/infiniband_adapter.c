#include "counters/infiniband_adapter.h"

#include <stdlib.h>
#include <string.h>

#include "base/descriptor.h"

static struct line line_in(const char *folder, const char *file)
{
    return walk_line(NULL, path_of("%s/%s", folder, file).text);
}

struct line adapter_driver(const char *adapter)
{
    struct path target = {""};
    struct line driver;
    bool linked = readlink(path_of("%s/device/driver", adapter).text, target.text,
                           sizeof target.text - 1) > 0;

    snprintf(driver.text, sizeof driver.text, "%s", basename(linked ? target.text : adapter));
    return driver;
}

struct line adapter_interface(const char *adapter)
{
    return line_in(adapter, "parent");
}

/* A sub-device has a port for each plane. Its parent, on the same PCI function, has fewer. */
bool adapter_is_sub_device(const char *class, const struct listing *devices, const char *device,
                           int ports)
{
    if (starts_with(device, "smi"))
        return true;
    if (ports < 2 ||
        !starts_with(adapter_driver(path_of("%s/%s", class, device).text).text, "mlx5"))
        return false;
    uint64_t function = path_identity(path_of("%s/%s/device", class, device).text);
    for (int i = 0; function && i < devices->count; i++) {
        const char *other = devices->entries[i]->d_name;
        if (path_identity(path_of("%s/%s/device", class, other).text) == function &&
            walk_count(NULL, path_of("%s/%s/ports", class, other).text) < ports)
            return true;
    }
    return false;
}

struct port_link rdma_link_of(const char *port)
{
    /* "4: ACTIVE" is the state of a port that is up. */
    return (struct port_link){.active = line_in(port, "state").text[0] == '4',
                              .ethernet = strcmp(line_in(port, "link_layer").text, "Ethernet") == 0,
                              .gbps = (double)strtoul(line_in(port, "rate").text, NULL, 10),
                              .adapter_length =
                                  (int)(strrchr(port, '/') - port - strlen("/ports"))};
}

void rdma_ports_visit(void (*visit)(const struct tare_port *port))
{
    struct path class = path_of("%s/" RDMA_CLASS, tare_sysfs_root());
    LISTING devices = walk_folder(NULL, class.text);

    for (const char *device; (device = listing_next(&devices));) {
        struct path adapter = path_of("%s/%s", class.text, device);
        LISTING numbers = walk_folder(NULL, path_of("%s/ports", adapter.text).text);
        for (const char *number; (number = listing_next(&numbers));) {
            struct path port = path_of("%s/ports/%s", adapter.text, number);
            visit(&(struct tare_port){.device = device,
                                      .number = number,
                                      .state = line_in(port.text, "state"),
                                      .rate = line_in(port.text, "rate"),
                                      .link_layer = line_in(port.text, "link_layer"),
                                      .numa_node = line_in(adapter.text, "device/numa_node")});
        }
    }
}

static bool has_counters(const char *adapter)
{
    LISTING ports = walk_folder(NULL, path_of("%s/ports", adapter).text);

    if (path_exists(path_of("%s/hw_counters", adapter).text))
        return true;
    for (const char *port; (port = listing_next(&ports));)
        if (path_exists(path_of("%s/ports/%s/counters", adapter, port).text) ||
            path_exists(path_of("%s/ports/%s/hw_counters", adapter, port).text))
            return true;
    return false;
}

bool adapters_explain_no_counters(char *reason, size_t size)
{
    struct path class = path_of("%s/" RDMA_CLASS, tare_sysfs_root());
    LISTING devices = walk_folder(NULL, class.text);

    for (const char *device; (device = listing_next(&devices));)
        if (has_counters(path_of("%s/%s", class.text, device).text))
            return false;
    if (devices.count)
        snprintf(reason, size,
                 "%s shows no counters: the kernel hides them in any network namespace but the "
                 "host's, as in a container, and siw has none; use the host's network or /sys",
                 devices.entries[0]->d_name);
    return devices.count > 0;
}
