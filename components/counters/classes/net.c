/* net:INTERFACE:FILE, for each file in an interface's statistics/. */
#include <net/if_arp.h>
#include <stdlib.h>
#include <string.h>

#include "counters/classes/classes.h"
#include "counters/classes/layers.h"

static const struct file_facts known_files[] = {
    {"rx_bytes", "bytes", "Bytes received", .gauge = false},
    {"tx_bytes", "bytes", "Bytes sent", .gauge = false},
    {"rx_packets", "packets", "Packets received", .gauge = false},
    {"tx_packets", "packets", "Packets sent", .gauge = false},
    {"multicast", "packets", "Multicast packets received", .gauge = false},
    {"collisions", "collisions", "Collisions while sending", .gauge = false},
    {"rx_dropped", "packets", "Packets received and then dropped", .gauge = false},
    {"tx_dropped", "packets", "Packets dropped before they were sent", .gauge = false},
    {"rx_nohandler", "packets", "Packets received on an inactive link and dropped", .gauge = false},
    {"?x_compressed", "packets", "Compressed packets", .gauge = false},
    {"rx_errors", "errors", "Receive errors of all kinds", .gauge = false},
    {"tx_errors", "errors", "Send errors of all kinds", .gauge = false},
    {"rx_crc_errors", "errors", "Packets received with a bad checksum", .gauge = false},
    {"rx_missed_errors", "errors", "Packets missed for lack of host buffers", .gauge = false},
    {"rx_*_errors", "errors", "Receive errors of the kind named", .gauge = false},
    {"tx_*_errors", "errors", "Send errors of the kind named", .gauge = false},
    {"*", "count", "A statistic of the interface", .gauge = false},
};

static struct path first_in(const char *folder)
{
    LISTING names = walk_folder(NULL, folder);

    return path_of("%s", names.count ? names.entries[0]->d_name : "");
}

static unsigned long number_in(const char *folder, const char *file)
{
    return strtoul(walk_line(NULL, path_of("%s/%s", folder, file).text).text, NULL, 10);
}

/* The adapter whose own counters hold the interface's traffic, as its extent names it. A RoCE
 * port's do not. */
static struct path adapter_of(const char *interface)
{
    struct path cxi = first_in(path_of("%s/device/cxi", interface).text);
    struct path rdma = first_in(path_of("%s/device/infiniband", interface).text);

    if (cxi.text[0])
        return path_of("cxi/%s", cxi.text);
    if (rdma.text[0] && number_in(interface, "type") == ARPHRD_INFINIBAND)
        return path_of("rdma/%s/%lu", rdma.text, number_in(interface, "dev_port") + 1);
    return (struct path){""};
}

static struct lower_devices lower_of(const char *folder, const char *device)
{
    struct path interface = path_of("%s/%s", folder, device);

    return (struct lower_devices){.whole = adapter_of(interface.text),
                                  .listing = walk_folder(NULL, interface.text),
                                  .prefix = "lower_"};
}

static void write_extent(const struct native_event *event, FILE *out)
{
    layers_write_extent(event, path_of("%s/class/net", tare_sysfs_root()).text, lower_of, out);
}

static void offer_files(struct scan *scan, const char *group, const char *class,
                        const char *interface)
{
    struct path folder = path_of("%s/%s/statistics", class, interface);
    LISTING files = scan_folder(scan, folder.text);

    if (scan->only_counts) {
        scan->count += files.count;
        return;
    }
    for (const char *file; (file = listing_next(&files));) {
        const struct file_facts *facts = facts_about(known_files, file);
        bool bytes = strcmp(facts->unit, "bytes") == 0;
        const char *direction = *file == 't' ? "tx" : "rx";
        scan_offer(scan, &(struct offer){.group = group,
                                         .leaf = file,
                                         .unit = facts->unit,
                                         .about = facts->about,
                                         .location = interface,
                                         .extent = bytes ? direction : NULL,
                                         .write_extent = write_extent,
                                         .term.path = path_of("%s/%s", folder.text, file).text});
    }
}

void scan_net(struct scan *scan)
{
    struct path class = path_of("%s/class/net", scan->root);
    LISTING interfaces = scan_folder(scan, class.text);
    /* One kernel gives all interfaces the same files, so it is enough to count those of one. */
    bool alike = scan->only_counts && path_is_sysfs(class.text);
    int each = 0;

    for (int i = 0; i < interfaces.count; i++) {
        const char *interface = interfaces.entries[i]->d_name;
        struct encoded_name group = encode_device("net:", interface);
        int before = scan->count;
        if (interfaces.entries[i]->d_type == DT_REG || !scan_wants(scan, group.text))
            continue;
        if (alike && each)
            scan->count += each;
        else
            offer_files(scan, group.text, class.text, interface);
        each = scan->count - before;
    }
}
