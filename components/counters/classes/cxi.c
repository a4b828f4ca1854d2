/* cxi:ADAPTER:FILE, for each file in the telemetry/ of an HPE Slingshot adapter. */
#include <ctype.h>

#include "base/event_name.h"
#include "counters/classes/classes.h"
#include "counters/parse.h"
#include "counters/ports.h"

/* No file says whether it is a gauge; these are the kinds that the driver's table gives. */
static const struct file_facts known_files[] = {
    {"*_in_use*", "entries", "Resources of the kind named that are in use", .gauge = true},
    {"lpe_sts_*max*", "entries", "A maximum of the list processor", .gauge = true},
    {"lpe_sts_pe_le_alloc_*", "entries", "List entries that are allocated", .gauge = true},
    {"lpe_cfg_pe_le_*", "entries", "List entries that are shared or allocated", .gauge = true},
    {"oxe_sts_*_occ_*", "cells", "Cells of an output buffer that are occupied", .gauge = true},
    {"cq_sts_fq_load_*", "entries", "The load of a flow queue", .gauge = true},
    {"mst_sts_num_req", "requests", "Requests now in the message state table", .gauge = true},

    {"hni_sts_tx_ok_octets", "bytes", "Bytes sent", .gauge = false},
    {"hni_sts_rx_ok_octets", "bytes", "Bytes received", .gauge = false},
    {"hni_sts_*octets*", "bytes", "Bytes of the kind named", .gauge = false},
    {"hni_pkts_sent_by_tc_*", "packets", "Packets sent in a traffic class", .gauge = false},
    {"hni_pkts_recv_by_tc_*", "packets", "Packets received in a traffic class", .gauge = false},
    {"hni_?x_ok_[0-9]*", "packets", "Packets of the size named", .gauge = false},
    {"hni_?x_paused_*", "cycles", "Adapter cycles for which a traffic class was paused",
     .gauge = false},
    {"parbs_tarb_pi_*_blocked_cnt", "cycles", "Adapter cycles spent waiting for the host",
     .gauge = false},
    {"*_pkts*", "packets", "Packets of the kind named", .gauge = false},
    {"*", "count", "A counter of the adapter", .gauge = false},
};

static const struct {
    const char *leaf, *file;
} byte_events[] = {{"tx_bytes", "hni_sts_tx_ok_octets"}, {"rx_bytes", "hni_sts_rx_ok_octets"}};

static struct line property_of(const char *adapter, const char *name)
{
    return walk_line(NULL, path_of("%s/device/%s", adapter, name).text);
}

static struct port_link link_of(const char *adapter)
{
    return (struct port_link){
        .active = property_of(adapter, "properties/link").text[0] != '0',
        .gbps = (double)strtoul(property_of(adapter, "properties/speed").text, NULL, 10) / 1000,
        .adapter_length = (int)strlen(adapter)};
}

void cxi_ports_visit(void (*visit)(const struct tare_port *port))
{
    struct path class = path_of("%s/class/cxi", tare_sysfs_root());
    LISTING devices = walk_folder(NULL, class.text);

    for (const char *device; (device = listing_next(&devices));) {
        struct path adapter = path_of("%s/%s", class.text, device);
        struct port_link link = link_of(adapter.text);
        struct tare_port port = {.device = device,
                                 .number = "1",
                                 .link_layer = {"Slingshot"},
                                 .numa_node = property_of(adapter.text, "numa_node")};
        if (property_of(adapter.text, "properties/link").text[0])
            strcpy(port.state.text, link.active ? "ACTIVE" : "DOWN");
        if (link.gbps)
            snprintf(port.rate.text, sizeof port.rate.text, "%g Gb/sec", link.gbps);
        visit(&port);
    }
}

static struct counter counter_of(const struct file_facts *facts)
{
    /* Bytes wrap after 16 days at 400 Gb/s. Any other decrease is a reset. */
    const uint64_t range = UINT64_C(1) << 56, most_bytes_per_ns = 100;

    if (facts->gauge)
        return (struct counter){.parse = parse_annotated, .gauge = true};
    return (struct counter){.parse = parse_annotated,
                            .range = range,
                            .wrap_ns = range / most_bytes_per_ns,
                            .wraps_from = range / 2};
}

struct cxi_adapter {
    const char *path;
    bool is_virtual_function; /* it repeats the counters of its physical function */
};

static void offer_file(struct scan *scan, const struct cxi_adapter *adapter, const char *leaf,
                       const char *file)
{
    const char *device = basename(adapter->path);
    const struct file_facts *facts = facts_about(known_files, file);
    struct path path = path_of("%s/device/telemetry/%s", adapter->path, file);
    const char *direction = file + strnlen(file, strlen("hni_sts_")); /* "tx..." or "rx..." */
    struct path extent = path_of("%.2s/cxi/%s", direction, device);
    struct encoded_name group = encode_device("cxi:", device);
    struct offer offer = {.group = group.text,
                          .leaf = leaf,
                          .unit = facts->unit,
                          .about = facts->about,
                          .location = device,
                          .extent = strstr(facts->pattern, "_ok_octets") ? extent.text : NULL,
                          .term = {.path = path.text, .counter = counter_of(facts)}};
    struct offer part = offer;

    part.term.port = adapter->path;
    part.link_of = link_of;
    if (!adapter->is_virtual_function)
        port_offer_to_all_and_local(scan, "cxi:", part);
    scan_offer(scan, &offer);
}

static bool has_file(const struct cxi_adapter *adapter, const char *file)
{
    return *file && *file != '.' && !strchr(file, '/') &&
           path_exists(path_of("%s/device/telemetry/%s", adapter->path, file).text);
}

/* The folder has about 2,000 files, so a lookup does not list it. */
static void offer_wanted(struct scan *scan, const struct cxi_adapter *adapter)
{
    const char *leaf = strrchr(scan->wanted, ':') + 1;
    char file[TARE_EVENT_NAME_MAX + 1];

    if (!tare_event_unlabel(file, leaf, strlen(leaf)))
        return;
    if (!has_file(adapter, file))
        for (char *letter = file; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
    if (has_file(adapter, file))
        offer_file(scan, adapter, file, file);
}

static void offer_all(struct scan *scan, const struct cxi_adapter *adapter)
{
    LISTING files = walk_folder(&scan->walk, path_of("%s/device/telemetry", adapter->path).text);

    for (const char *file; (file = listing_next(&files));)
        offer_file(scan, adapter, file, file);
}

/* The last adapter that was counted. Those of one PCI id have the same files. */
struct counted_adapter {
    struct line id;
    int files;
};

static void count_all(struct scan *scan, const char *adapter, struct counted_adapter *last)
{
    struct line id = property_of(adapter, "device");

    if (!id.text[0] || !last->files || strcmp(id.text, last->id.text) != 0) {
        last->id = id;
        last->files = walk_count(&scan->walk, path_of("%s/device/telemetry", adapter).text);
    }
    scan->count += last->files;
}

void scan_cxi(struct scan *scan)
{
    struct path class = path_of("%s/class/cxi", scan->root);
    LISTING devices = walk_folder(&scan->walk, class.text);
    struct counted_adapter last = {0};

    for (const char *device; (device = listing_next(&devices));) {
        if (!scan_wants(scan, encode_device("cxi:", device).text) &&
            !port_wants_all_or_local(scan, "cxi:"))
            continue;
        struct path path = path_of("%s/%s", class.text, device);
        struct cxi_adapter adapter = {.path = path.text,
                                      .is_virtual_function =
                                          path_exists(path_of("%s/device/physfn", path.text).text)};
        for (size_t i = 0; i < COUNT_OF(byte_events); i++)
            if (has_file(&adapter, byte_events[i].file))
                offer_file(scan, &adapter, byte_events[i].leaf, byte_events[i].file);
        if (scan->only_counts)
            count_all(scan, path.text, &last);
        else if (scan->wanted)
            offer_wanted(scan, &adapter);
        else
            offer_all(scan, &adapter);
    }
}
