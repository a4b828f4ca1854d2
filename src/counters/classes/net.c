/* net:INTERFACE:FILE, for each file in an interface's statistics/. */
#include "counters/scan.h"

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

void scan_net(struct scan *scan)
{
    LISTING interfaces = walk_folder(&scan->walk, path_of("%s/class/net", scan->root).text);

    for (const char *interface; (interface = listing_next(&interfaces));) {
        struct label group = label_of("net:", interface);
        if (!scan_wants(scan, group.text))
            continue;
        struct path folder = path_of("%s/class/net/%s/statistics", scan->root, interface);
        LISTING files = walk_folder(&scan->walk, folder.text);
        for (const char *file; (file = listing_next(&files));) {
            const struct fact *fact = fact_about(facts, file);
            scan_offer(scan,
                       &(struct offer){.group = group.text,
                                       .leaf = file,
                                       .unit = fact->unit,
                                       .about = fact->about,
                                       .place = interface,
                                       .term.path = path_of("%s/%s", folder.text, file).text});
        }
    }
}
