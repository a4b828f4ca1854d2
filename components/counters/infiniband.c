/* The infiniband source. DEVICE_PORT:FILE and DEVICE_PORT_ext:FILE are spelt as PAPI's own
 * component spells them; DEVICE_dev:FILE, the byte events, `local` and `all` are tare's. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "counters/counter_source.h"
#include "counters/infiniband_adapter.h"
#include "counters/infiniband_facts.h"

/* The folders of a port. If several have a file of one name, `all` and `local` take the first. */
enum counter_folder {
    EXTENDED,
    DRIVER,
    STANDARD,
    FOLDERS
};

static const char *const folder_names[] = {
    [EXTENDED] = "counters_ext", [DRIVER] = "hw_counters", [STANDARD] = "counters"};

struct rdma_adapter {
    const char *device, *path, *encoded_name;
    struct line driver, interface;
    bool is_sub_device;
};

struct rdma_port {
    const struct rdma_adapter *adapter;
    const char *number, *path;
    const char *group; /* DEVICE_PORT */
    struct listing files[FOLDERS];
};

/* The path from the adapter's name on. */
static const char *location_of(const struct scan *scan, const char *path)
{
    return *path ? path + strlen(scan->root) + strlen("/" RDMA_CLASS "/") : path;
}

/* PAPI's component gives these three the suffix although they lie in counters/. */
static bool is_spelt_extended(const char *file)
{
    return !strcmp(file, "port_xmit_data") || !strcmp(file, "port_rcv_data") ||
           !strcmp(file, "port_rcv_packets");
}

static bool is_driven_by(const struct rdma_adapter *adapter, const char *driver)
{
    return starts_with(adapter->driver.text, driver);
}

/* Whether its data and packet counters are known to have 64 bits. If not, they are taken to have 32
 * until a reading is too large for that. */
static bool has_wide_counters(const struct rdma_port *port)
{
    return listing_has(&port->files[STANDARD], "unicast_xmit_packets") ||
           is_driven_by(port->adapter, "mlx5") || is_driven_by(port->adapter, "hfi1");
}

/* Omni-Path counts data in flits of 8 bytes, and not in words of 4. */
static bool counts_flits(const struct rdma_port *port)
{
    return is_driven_by(port->adapter, "hfi1") || listing_has(&port->files[DRIVER], "TxFlitVL0");
}

static const struct file_facts *facts_of(enum counter_folder folder, const char *file)
{
    if (folder != DRIVER)
        return facts_about(port_facts, file);
    const struct file_facts *facts = facts_about(queue_facts, file);
    return facts->unit ? facts : facts_about(driver_facts, file);
}

static struct counter driver_counter_of(const struct rdma_adapter *adapter, const char *file)
{
    /* An adapter takes up to 400 million requests a second. */
    const uint64_t queue_wrap_ns = UINT64_C(10000000000);
    const struct file_facts *facts = facts_of(DRIVER, file);

    if (is_driven_by(adapter, "mlx5") && facts_about(queue_facts, file)->unit)
        return (struct counter){
            .range = UINT64_C(1) << 32, .wrap_ns = queue_wrap_ns, .has_lifespan = true};
    return (struct counter){
        .gauge = facts->gauge, .ceiling = (UINT64_C(1) << facts->bits) - 1, .has_lifespan = true};
}

static struct counter counter_of(const struct rdma_port *port, enum counter_folder folder,
                                 const char *file)
{
    if (folder == DRIVER)
        return driver_counter_of(port->adapter, file);
    unsigned bits = folder == EXTENDED ? 0 : facts_of(folder, file)->bits;
    if (bits == WIDTH_VARIES)
        bits = has_wide_counters(port) ? 0 : 32;
    return (struct counter){.ceiling = (UINT64_C(1) << bits) - 1};
}

static void offer_to_all_and_local(struct scan *scan, const struct rdma_port *port,
                                   struct offer offer)
{
    offer.term.port = port->path;
    offer.link_of = rdma_link_of;
    if (!port->adapter->is_sub_device)
        port_offer_to_all_and_local(scan, "", offer);
}

static bool is_byte_event(const char *leaf)
{
    return !strcmp(leaf, "tx_bytes") || !strcmp(leaf, "rx_bytes");
}

/* See `extent` in base/source.h. tx_bytes and rx_bytes are all that the port sends or receives, and
 * any other file of bytes is some part of that. A software adapter's traffic is part of its
 * interface's. */
static struct path extent_of(const struct rdma_port *port, const char *leaf)
{
    const struct rdma_adapter *adapter = port->adapter;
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

/* Whether an earlier folder of the port has a file of this name. */
static bool is_shadowed(const struct rdma_port *port, enum counter_folder folder, const char *file)
{
    for (enum counter_folder earlier = 0; earlier < folder; earlier++)
        if (listing_has(&port->files[earlier], file))
            return true;
    return false;
}

/* What follows DEVICE_PORT in the event's name. */
static const char *suffix_of(enum counter_folder folder, const char *file, bool shadowed)
{
    if (folder != STANDARD)
        return shadowed ? "_hw" : "_ext";
    return is_spelt_extended(file) && !shadowed ? "_ext" : "";
}

static void offer_file(struct scan *scan, const struct rdma_port *port, enum counter_folder folder,
                       const char *file)
{
    const struct file_facts *facts = facts_of(folder, file);
    bool shadowed = is_shadowed(port, folder, file);
    bool flits = folder != DRIVER && counts_flits(port) && strstr(file, "_data");
    bool bytes = strcmp(facts->unit, "bytes") == 0 && !port->adapter->is_sub_device;
    struct path group = path_of("%s%s", port->group, suffix_of(folder, file, shadowed));
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it takes `folder` to be past the last
    struct path path = path_of("%s/%s/%s", port->path, folder_names[folder], file);
    struct path extent = bytes ? extent_of(port, file) : (struct path){""};
    struct offer offer = {.group = group.text,
                          .leaf = file,
                          .unit = flits ? "flits" : facts->unit,
                          .about = facts->about,
                          .location = location_of(scan, path.text),
                          .extent = bytes ? extent.text : NULL,
                          .term = {.path = path.text, .counter = counter_of(port, folder, file)}};

    scan_offer(scan, &offer);
    if (!shadowed && !is_byte_event(file))
        offer_to_all_and_local(scan, port, offer);
}

/* Where tx_bytes and rx_bytes come from, the widest counter first. They are the first row whose
 * file the port has, plus any other such row of the same preference. */
static const struct {
    int preference;
    enum counter_folder folder;
    const char *files[2]; /* sent, received */
    unsigned scale;       /* bytes for each count */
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

static void offer_bytes(struct scan *scan, const struct rdma_port *port, bool received)
{
    const char *leaf = received ? "rx_bytes" : "tx_bytes";
    struct path extent = extent_of(port, leaf);
    const unsigned flit_bytes = 8;
    int chosen = 0; /* a preference */

    for (size_t i = 0; i < COUNT_OF(byte_counters); i++) {
        enum counter_folder folder = byte_counters[i].folder;
        const char *file = byte_counters[i].files[received];
        if ((chosen && chosen != byte_counters[i].preference) ||
            !listing_has(&port->files[folder], file))
            continue;
        struct path path = path_of("%s/%s/%s", port->path, folder_names[folder], file);
        unsigned scale =
            folder == STANDARD && counts_flits(port) ? flit_bytes : byte_counters[i].scale;
        struct offer offer = {
            .group = port->group,
            .leaf = leaf,
            .extent = port->adapter->is_sub_device ? NULL : extent.text,
            .unit = "bytes",
            .about = received ? "Bytes received" : "Bytes sent",
            .location = location_of(scan, path.text),
            .term = {.path = path.text, .counter = counter_of(port, folder, file), .scale = scale},
            .is_further_term = chosen != 0};
        chosen = byte_counters[i].preference;
        /* `all` is listed first, since adding it shows which ports serve no counters. */
        offer_to_all_and_local(scan, port, offer);
        scan_offer(scan, &offer);
    }
}

static void scan_port(struct scan *scan, struct rdma_port *port)
{
    for (enum counter_folder folder = 0; folder < FOLDERS; folder++)
        port->files[folder] =
            scan_folder(scan, path_of("%s/%s", port->path, folder_names[folder]).text);
    offer_bytes(scan, port, false);
    offer_bytes(scan, port, true);
    for (enum counter_folder folder = 0; folder < FOLDERS; folder++) {
        if (scan->only_counts) {
            scan->count += port->files[folder].count;
            continue;
        }
        for (const char *file; (file = listing_next(&port->files[folder]));)
            offer_file(scan, port, folder, file);
    }
    for (enum counter_folder folder = 0; folder < FOLDERS; folder++)
        listing_free(&port->files[folder]);
}

static void scan_device_level(struct scan *scan, const struct rdma_adapter *adapter)
{
    LISTING files = scan_folder(scan, path_of("%s/hw_counters", adapter->path).text);

    if (scan->only_counts) {
        scan->count += files.count;
        return;
    }
    for (const char *file; (file = listing_next(&files));) {
        const struct file_facts *facts = facts_of(DRIVER, file);
        struct path path = path_of("%s/hw_counters/%s", adapter->path, file);
        scan_offer(scan, &(struct offer){.group = path_of("%s_dev", adapter->encoded_name).text,
                                         .leaf = file,
                                         .unit = facts->unit,
                                         .about = facts->about,
                                         .location = location_of(scan, path.text),
                                         .term = {.path = path.text,
                                                  .counter = driver_counter_of(adapter, file)}});
    }
}

static void scan_adapters(struct scan *scan)
{
    struct path class = path_of("%s/" RDMA_CLASS, scan->root);
    LISTING devices = scan_folder(scan, class.text);

    for (const char *device; (device = listing_next(&devices));) {
        struct encoded_name encoded = encode_device("", device);
        if (!scan_wants(scan, path_of("%s_", encoded.text).text) &&
            !port_wants_all_or_local(scan, ""))
            continue;
        struct path path = path_of("%s/%s", class.text, device);
        LISTING numbers = scan_folder(scan, path_of("%s/ports", path.text).text);
        struct rdma_adapter adapter = {
            .device = device,
            .path = path.text,
            .encoded_name = encoded.text,
            .is_sub_device = adapter_is_sub_device(class.text, &devices, device, numbers.count)};
        if (!scan->only_counts) {
            adapter.driver = adapter_driver(path.text);
            adapter.interface = adapter_interface(path.text);
        }
        for (const char *number; (number = listing_next(&numbers));)
            scan_port(scan,
                      &(struct rdma_port){.adapter = &adapter,
                                          .number = number,
                                          .path = path_of("%s/ports/%s", path.text, number).text,
                                          .group = path_of("%s_%.8s", encoded.text, number).text});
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
    else if (!adapters_explain_no_counters(reason, size))
        snprintf(reason, size, "no adapter with counters under %s/" RDMA_CLASS, tare_sysfs_root());
    return -ENODEV;
}

/* A name is also found with "_ext" added to its group, or taken from it. */
static int lookup(const char *name)
{
    int code = native_table_lookup(&table, name);
    const char *colon = strchr(name, ':');

    if (code != -ENOENT || !colon)
        return code;
    int group_length = (int)(colon - name);
    int bare_length = group_length - (int)strlen("_ext");
    if (bare_length > 0 && strncasecmp(name + bare_length, "_ext", strlen("_ext")) == 0)
        return native_table_lookup(&table, path_of("%.*s%s", bare_length, name, colon).text);
    return native_table_lookup(&table, path_of("%.*s_ext%s", group_length, name, colon).text);
}

/* PAPI also asks for names without a prefix that no one else knows, such as OFFCORE_RESPONSE_0:HITM
 * of its presets. An adapter's name ends in a digit, and has no capitals. */
static void explain(const char *name)
{
    char reason[512];

    if (fnmatch("@(all|local|*([!:[:upper:]])[0-9]_@(+([0-9])?(_ext|_hw)|dev)):*", name,
                FNM_EXTMATCH) != 0)
        return;
    if (adapters_explain_no_counters(reason, sizeof reason))
        tare_log("%s:::%s is no event: %s", table.source, name, reason);
    else
        native_table_explain(&table, name, RDMA_CLASS);
}

COUNTER_SOURCE(infiniband, "Counters of InfiniBand, RoCE, Omni-Path, EFA and iWARP adapters");
