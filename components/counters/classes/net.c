/* net:INTERFACE:FILE, for each file in an interface's statistics/. */
#include <net/if_arp.h>
#include <stdlib.h>
#include <string.h>

#include "counters/classes/layers.h"

static const struct fact facts[] = {
    {"rx_bytes", "bytes", "Bytes received", 0, false},
    {"tx_bytes", "bytes", "Bytes sent", 0, false},
    {"rx_packets", "packets", "Packets received", 0, false},
    {"tx_packets", "packets", "Packets sent", 0, false},
    {"multicast", "packets", "Multicast packets received", 0, false},
    {"collisions", "collisions", "Collisions while sending", 0, false},
    {"rx_dropped", "packets", "Packets received and then dropped", 0, false},
    {"tx_dropped", "packets", "Packets dropped before they were sent", 0, false},
    {"rx_nohandler", "packets", "Packets received on an inactive link and dropped", 0, false},
    {"?x_compressed", "packets", "Compressed packets", 0, false},
    {"rx_errors", "errors", "Receive errors of all kinds", 0, false},
    {"tx_errors", "errors", "Send errors of all kinds", 0, false},
    {"rx_crc_errors", "errors", "Packets received with a bad checksum", 0, false},
    {"rx_missed_errors", "errors", "Packets missed for lack of host buffers", 0, false},
    {"rx_*_errors", "errors", "Receive errors of the kind named", 0, false},
    {"tx_*_errors", "errors", "Send errors of the kind named", 0, false},
    {"*", "count", "A statistic of the interface", 0, false},
};

static struct path first_in(const char *folder)
{
    LISTING names = walk_folder(&(struct walk){0}, folder);

    return path_of("%s", names.count ? names.entries[0]->d_name : "");
}

static unsigned long number_in(const char *folder, const char *file)
{
    return strtoul(walk_line(&(struct walk){0}, path_of("%s/%s", folder, file).text).text, NULL,
                   10);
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
                                  .listing = walk_folder(&(struct walk){0}, interface.text),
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

    if (scan->counting)
        scan->count += files.count;
    for (const char *file; !scan->counting && (file = listing_next(&files));) {
        const struct fact *fact = fact_about(facts, file);
        bool bytes = strcmp(fact->unit, "bytes") == 0;
        scan_offer(scan, &(struct offer){.group = group,
                                         .leaf = file,
                                         .unit = fact->unit,
                                         .about = fact->about,
                                         .place = interface,
                                         .extent = !bytes         ? NULL
                                                   : *file == 't' ? "tx"
                                                                  : "rx",
                                         .write_extent = write_extent,
                                         .term.path = path_of("%s/%s", folder.text, file).text});
    }
}

void scan_net(struct scan *scan)
{
    struct path class = path_of("%s/class/net", scan->root);
    LISTING interfaces = scan_folder(scan, class.text);
    bool alike = scan->counting && path_is_sysfs(class.text);
    int each = 0;

    for (int i = 0; i < interfaces.count; i++) {
        const char *interface = interfaces.entries[i]->d_name;
        struct label group = label_of("net:", interface);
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
