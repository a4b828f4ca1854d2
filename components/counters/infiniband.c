/* The infiniband source. DEVICE_PORT:FILE and DEVICE_PORT_ext:FILE are spelt as PAPI's own
 * component spells them; DEVICE_dev:FILE, the byte events, `local` and `all` are tare's. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "counters/infiniband_adapter.h"
#include "counters/infiniband_facts.h"
#include "counters/set.h"

enum folder {
    EXTENDED,
    DRIVER,
    STANDARD,
    FOLDERS
};

static const char *const folder_names[] = {"counters_ext", "hw_counters", "counters"};

struct adapter {
    const char *device, *path, *label;
    struct line driver, interface;
    bool sub_device;
};

struct port {
    const struct adapter *adapter;
    const char *number, *path, *group;
    struct listing files[FOLDERS];
};

static const char *place_of(const struct scan *scan, const char *path)
{
    return *path ? path + strlen(scan->root) + strlen("/" RDMA_CLASS "/") : path;
}

/* PAPI's component gives these three the suffix although they lie in counters/. */
static bool is_spelt_extended(const char *file)
{
    return !strcmp(file, "port_xmit_data") || !strcmp(file, "port_rcv_data") ||
           !strcmp(file, "port_rcv_packets");
}

static bool is_driven_by(const struct adapter *adapter, const char *driver)
{
    return starts_with(adapter->driver.text, driver);
}

/* Without the unicast files, 32 and 64 bits look the same until a reading passes 32. */
static bool has_wide_counters(const struct port *port)
{
    return listing_has(&port->files[STANDARD], "unicast_xmit_packets") ||
           is_driven_by(port->adapter, "mlx5") || is_driven_by(port->adapter, "hfi1");
}

static bool counts_flits(const struct port *port)
{
    return is_driven_by(port->adapter, "hfi1") || listing_has(&port->files[DRIVER], "TxFlitVL0");
}

static const struct fact *fact_of(enum folder folder, const char *file)
{
    if (folder != DRIVER)
        return fact_about(port_facts, file);
    const struct fact *fact = fact_about(queue_facts, file);
    return fact->unit ? fact : fact_about(driver_facts, file);
}

static struct counter driver_counter_of(const struct adapter *adapter, const char *file)
{
    /* An adapter takes up to 400 million requests a second. */
    const uint64_t queue_wrap_ns = UINT64_C(10000000000);
    const struct fact *fact = fact_of(DRIVER, file);

    if (is_driven_by(adapter, "mlx5") && fact_about(queue_facts, file)->unit)
        return (struct counter){
            .range = UINT64_C(1) << 32, .wrap_ns = queue_wrap_ns, .has_lifespan = true};
    return (struct counter){
        .gauge = fact->gauge, .ceiling = (UINT64_C(1) << fact->bits) - 1, .has_lifespan = true};
}

static struct counter counter_of(const struct port *port, enum folder folder, const char *file)
{
    if (folder == DRIVER)
        return driver_counter_of(port->adapter, file);
    unsigned bits = folder == EXTENDED ? 0 : fact_of(folder, file)->bits;
    if (bits == WIDTH_VARIES)
        bits = has_wide_counters(port) ? 0 : 32;
    return (struct counter){.ceiling = (UINT64_C(1) << bits) - 1};
}

static void offer_to_summaries(struct scan *scan, const struct port *port, struct offer offer)
{
    offer.term.port = port->path;
    offer.link_of = rdma_link_of;
    if (!port->adapter->sub_device)
        port_offer_to_summaries(scan, "", offer);
}

static bool is_byte_event(const char *leaf)
{
    return !strcmp(leaf, "tx_bytes") || !strcmp(leaf, "rx_bytes");
}

/* Any other file of bytes is some part of what the port sends or receives. A software adapter's
 * traffic is part of its interface's. */
static struct path extent_of(const struct port *port, const char *leaf)
{
    const struct adapter *adapter = port->adapter;
    struct path place = adapter->interface.text[0]
                            ? path_of("%s/%s", adapter->interface.text, adapter->device)
                            : path_of("rdma/%s/%s", adapter->device, port->number);
    bool sent = fnmatch("@(tx_*|sen[dt]_*|*Out*)", leaf, FNM_EXTMATCH) == 0;
    bool received = fnmatch("@(rx_*|recv_*|rcvd_*|*In*)", leaf, FNM_EXTMATCH) == 0;

    if (is_byte_event(leaf))
        return path_of("%.2s/%s", leaf, place.text);
    if (sent || received)
        return path_of("%s/%s/%s", sent ? "tx" : "rx", place.text, leaf);
    return path_of("tx/%s/%s\nrx/%s/%s", place.text, leaf, place.text, leaf);
}

static void offer_file(struct scan *scan, const struct port *port, enum folder folder,
                       const char *file)
{
    const struct fact *fact = fact_of(folder, file);
    bool shadowed = false;

    for (enum folder earlier = 0; earlier < folder; earlier++)
        shadowed |= listing_has(&port->files[earlier], file);
    const char *suffix = folder == STANDARD ? (is_spelt_extended(file) && !shadowed ? "_ext" : "")
                         : shadowed         ? "_hw"
                                            : "_ext";
    bool flits = folder != DRIVER && counts_flits(port) && strstr(file, "_data");
    bool bytes = strcmp(fact->unit, "bytes") == 0 && !port->adapter->sub_device;
    struct path group = path_of("%s%s", port->group, suffix);
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it takes `folder` to be past the last
    struct path path = path_of("%s/%s/%s", port->path, folder_names[folder], file);
    struct path extent = bytes ? extent_of(port, file) : (struct path){""};
    struct offer offer = {.group = group.text,
                          .leaf = file,
                          .unit = flits ? "flits" : fact->unit,
                          .about = fact->about,
                          .place = place_of(scan, path.text),
                          .extent = bytes ? extent.text : NULL,
                          .term = {path.text, counter_of(port, folder, file), 1, NULL}};

    scan_offer(scan, &offer);
    if (!shadowed && !is_byte_event(file))
        offer_to_summaries(scan, port, offer);
}

/* The widest first. A port's bytes are the sum of the rows with the rank of its first match. */
static const struct {
    int rank;
    enum folder folder;
    const char *files[2]; /* sent, received */
    unsigned scale;
} byte_counters[] = {
    {1, EXTENDED, {"port_xmit_data_64", "port_rcv_data_64"}, 4},
    {2, EXTENDED, {"port_xmit_data", "port_rcv_data"}, 4},
    {3, DRIVER, {"TxWords", "RxWords"}, 4},
    {4, DRIVER, {"tx_bytes", "rx_bytes"}, 1},
    {5, DRIVER, {"sent_bytes", "rcvd_bytes"}, 1},
    {6, DRIVER, {"ip4OutOctets", "ip4InOctets"}, 1},
    {6, DRIVER, {"ip6OutOctets", "ip6InOctets"}, 1},
    {7, STANDARD, {"port_xmit_data", "port_rcv_data"}, 4},
};

static void offer_bytes(struct scan *scan, const struct port *port, bool received)
{
    const char *leaf = received ? "rx_bytes" : "tx_bytes";
    struct path extent = extent_of(port, leaf);
    int rank = 0;

    for (size_t i = 0; i < COUNT_OF(byte_counters); i++) {
        enum folder folder = byte_counters[i].folder;
        const char *file = byte_counters[i].files[received];
        if ((rank && rank != byte_counters[i].rank) || !listing_has(&port->files[folder], file))
            continue;
        struct path path = path_of("%s/%s/%s", port->path, folder_names[folder], file);
        unsigned scale = folder == STANDARD && counts_flits(port) ? 8 : byte_counters[i].scale;
        struct offer offer = {.group = port->group,
                              .leaf = leaf,
                              .extent = port->adapter->sub_device ? NULL : extent.text,
                              .unit = "bytes",
                              .about = received ? "Bytes received" : "Bytes sent",
                              .place = place_of(scan, path.text),
                              .term = {path.text, counter_of(port, folder, file), scale, NULL},
                              .adds = rank != 0};
        rank = byte_counters[i].rank;
        /* `all` is listed first, since adding it shows which ports serve no counters. */
        offer_to_summaries(scan, port, offer);
        scan_offer(scan, &offer);
    }
}

static void scan_port(struct scan *scan, struct port *port)
{
    for (enum folder folder = 0; folder < FOLDERS; folder++)
        port->files[folder] =
            scan_folder(scan, path_of("%s/%s", port->path, folder_names[folder]).text);
    offer_bytes(scan, port, false);
    offer_bytes(scan, port, true);
    for (enum folder folder = 0; folder < FOLDERS; folder++) {
        if (scan->counting)
            scan->count += port->files[folder].count;
        for (const char *file; !scan->counting && (file = listing_next(&port->files[folder]));)
            offer_file(scan, port, folder, file);
    }
    for (enum folder folder = 0; folder < FOLDERS; folder++)
        listing_free(&port->files[folder]);
}

static void scan_device_level(struct scan *scan, const struct adapter *adapter)
{
    LISTING files = scan_folder(scan, path_of("%s/hw_counters", adapter->path).text);

    if (scan->counting)
        scan->count += files.count;
    for (const char *file; !scan->counting && (file = listing_next(&files));) {
        const struct fact *fact = fact_of(DRIVER, file);
        struct path path = path_of("%s/hw_counters/%s", adapter->path, file);
        scan_offer(scan,
                   &(struct offer){.group = path_of("%s_dev", adapter->label).text,
                                   .leaf = file,
                                   .unit = fact->unit,
                                   .about = fact->about,
                                   .place = place_of(scan, path.text),
                                   .term = {path.text, driver_counter_of(adapter, file), 1, NULL}});
    }
}

static void scan_adapters(struct scan *scan)
{
    struct path class = path_of("%s/" RDMA_CLASS, scan->root);
    LISTING devices = scan_folder(scan, class.text);

    for (const char *device; (device = listing_next(&devices));) {
        struct label label = label_of("", device);
        if (!scan_wants(scan, path_of("%s_", label.text).text) && !port_summaries_wanted(scan, ""))
            continue;
        struct path path = path_of("%s/%s", class.text, device);
        LISTING numbers = scan_folder(scan, path_of("%s/ports", path.text).text);
        struct adapter adapter = {
            .device = device,
            .path = path.text,
            .label = label.text,
            .driver = scan->counting ? (struct line){""} : adapter_driver(path.text),
            .interface = scan->counting ? (struct line){""} : adapter_interface(path.text),
            .sub_device = adapter_is_sub_device(class.text, &devices, device, numbers.count)};
        for (const char *number; (number = listing_next(&numbers));)
            scan_port(scan, &(struct port){.adapter = &adapter,
                                           .number = number,
                                           .path = path_of("%s/ports/%s", path.text, number).text,
                                           .group = path_of("%s_%.8s", label.text, number).text});
        scan_device_level(scan, &adapter);
    }
}

static struct native_table table = {.source = "infiniband", .scan = scan_adapters};

static int probe(char *reason, size_t size)
{
    struct walk walk;
    int count = native_table_count(&table, &walk);

    if (count)
        return count;
    if (walk.error)
        snprintf(reason, size, "cannot list %s: %s", walk.where.text, tare_error_text(walk.error));
    else if (!adapters_explain_bare(reason, size))
        snprintf(reason, size, "no adapter with counters under %s/" RDMA_CLASS, tare_sysfs_root());
    return -ENODEV;
}

static int lookup(const char *name)
{
    int code = native_table_lookup(&table, name), length = (int)strcspn(name, ":");
    int bare = length - (int)strlen("_ext");

    if (code != -ENOENT || !name[length])
        return code;
    bool suffixed = bare > 0 && strncasecmp(name + bare, "_ext", strlen("_ext")) == 0;
    return native_table_lookup(&table, path_of("%.*s%s%s", suffixed ? bare : length, name,
                                               suffixed ? "" : "_ext", name + length)
                                           .text);
}

/* PAPI also asks for names without a prefix that no one else knows, such as OFFCORE_RESPONSE_0:HITM
 * of its presets. An adapter's name ends in a digit, and has no capitals. */
static void explain(const char *name)
{
    char reason[512];

    if (fnmatch("@(all|local|*([!:[:upper:]])[0-9]_@(+([0-9])?(_ext|_hw)|dev)):*", name,
                FNM_EXTMATCH) != 0)
        return;
    if (adapters_explain_bare(reason, sizeof reason))
        tare_log("%s:::%s is no event: %s", table.source, name, reason);
    else
        native_table_explain(&table, name, RDMA_CLASS);
}

COUNTER_SOURCE(infiniband, "Counters of InfiniBand, RoCE, Omni-Path, EFA and iWARP adapters");
