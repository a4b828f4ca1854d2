/* The infiniband source. DEVICE_PORT:FILE and DEVICE_PORT_ext:FILE are spelt as PAPI's own
 * component spells them; DEVICE_dev:FILE, the byte events, `local` and `all` are tare's. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "counters/infiniband_facts.h"
#include "counters/set.h"

#define CLASS "class/infiniband"

enum folder {
    EXTENDED,
    DRIVER,
    STANDARD,
    FOLDERS
};

static const char *const folder_names[] = {"counters_ext", "hw_counters", "counters"};

struct port {
    const char *device, *path, *group;
    struct listing files[FOLDERS];
};

static const char *place_of(const struct scan *scan, const char *path)
{
    return *path ? path + strlen(scan->root) + strlen("/" CLASS "/") : path;
}

/* PAPI's component gives these three the suffix although they lie in counters/. */
static bool is_spelt_extended(const char *file)
{
    return !strcmp(file, "port_xmit_data") || !strcmp(file, "port_rcv_data") ||
           !strcmp(file, "port_rcv_packets");
}

static bool has_wide_counters(const struct port *port)
{
    return listing_has(&port->files[STANDARD], "unicast_xmit_packets");
}

static bool counts_flits(const struct port *port)
{
    return strncmp(port->device, "hfi1", strlen("hfi1")) == 0 ||
           listing_has(&port->files[DRIVER], "TxFlitVL0");
}

static struct counter counter_of(const struct port *port, enum folder folder, const char *file)
{
    const struct fact *fact = fact_about(folder == DRIVER ? driver_facts : port_facts, file);
    unsigned bits = folder == EXTENDED ? 0 : fact->bits;

    if (folder == STANDARD && bits == WIDTH_VARIES)
        bits = has_wide_counters(port) ? 0 : 32;
    return (struct counter){.gauge = fact->gauge, .ceiling = (UINT64_C(1) << bits) - 1};
}

/* Only the byte events are listed for `local` and `all`; any other counter can be asked for. */
static void offer_to_summaries(struct scan *scan, const struct port *port, struct offer offer)
{
    if (offer.term.counter.gauge || (scan->counting && scan->summaries++ >= 2))
        return;
    offer.adds = !scan->counting;
    offer.group = "all";
    offer.place = "the sum of all ports";
    offer.mirror = true;
    if (scan_wants(scan, "all:"))
        scan_offer(scan, &offer);
    offer.group = "local";
    offer.place = "the active port nearest the thread that adds it";
    offer.term.port = port->path;
    if (scan_wants(scan, "local:"))
        scan_offer(scan, &offer);
}

static bool is_byte_event(const char *leaf)
{
    return !strcmp(leaf, "tx_bytes") || !strcmp(leaf, "rx_bytes");
}

static void offer_file(struct scan *scan, const struct port *port, enum folder folder,
                       const char *file)
{
    /* Looking its facts up would be most of what counting adds to each program's start. */
    if (scan->counting) {
        scan->count++;
        return;
    }
    const struct fact *fact = fact_about(folder == DRIVER ? driver_facts : port_facts, file);
    bool shadowed = false;

    for (enum folder earlier = 0; earlier < folder; earlier++)
        shadowed |= listing_has(&port->files[earlier], file);
    const char *suffix = folder == STANDARD ? (is_spelt_extended(file) && !shadowed ? "_ext" : "")
                         : shadowed         ? "_hw"
                                            : "_ext";
    bool flits = folder != DRIVER && counts_flits(port) && strstr(file, "_data");
    struct path group = path_of("%s%s", port->group, suffix);
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it takes `folder` to be past the last
    struct path path = path_of("%s/%s/%s", port->path, folder_names[folder], file);
    struct offer offer = {.group = group.text,
                          .leaf = file,
                          .unit = flits ? "flits" : fact->unit,
                          .about = fact->about,
                          .place = place_of(scan, path.text),
                          .term = {path.text, counter_of(port, folder, file), 1, NULL}};

    scan_offer(scan, &offer);
    if (scan->wanted && !shadowed && !is_byte_event(file))
        offer_to_summaries(scan, port, offer);
}

/* The widest first. A port's bytes are the sum of the rows that have the rank of its first match.
 */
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
    int rank = 0;

    for (size_t i = 0; i < COUNT_OF(byte_counters); i++) {
        enum folder folder = byte_counters[i].folder;
        const char *file = byte_counters[i].files[received];
        if ((rank && rank != byte_counters[i].rank) || !listing_has(&port->files[folder], file))
            continue;
        struct path path = path_of("%s/%s/%s", port->path, folder_names[folder], file);
        unsigned scale = folder == STANDARD && counts_flits(port) ? 8 : byte_counters[i].scale;
        struct offer offer = {.group = port->group,
                              .leaf = received ? "rx_bytes" : "tx_bytes",
                              .unit = "bytes",
                              .about = received ? "Bytes received" : "Bytes sent",
                              .place = place_of(scan, path.text),
                              .term = {path.text, counter_of(port, folder, file), scale, NULL},
                              .adds = rank != 0};
        rank = byte_counters[i].rank;
        scan_offer(scan, &offer);
        offer_to_summaries(scan, port, offer);
    }
}

static void scan_port(struct scan *scan, struct port *port)
{
    for (enum folder folder = 0; folder < FOLDERS; folder++)
        port->files[folder] =
            walk_folder(&scan->walk, path_of("%s/%s", port->path, folder_names[folder]).text);
    offer_bytes(scan, port, false);
    offer_bytes(scan, port, true);
    for (enum folder folder = 0; folder < FOLDERS; folder++)
        for (const char *file; (file = listing_next(&port->files[folder]));)
            offer_file(scan, port, folder, file);
    for (enum folder folder = 0; folder < FOLDERS; folder++)
        listing_free(&port->files[folder]);
}

static void scan_device_level(struct scan *scan, const char *adapter, const char *label)
{
    LISTING files = walk_folder(&scan->walk, path_of("%s/hw_counters", adapter).text);

    for (const char *file; (file = listing_next(&files));) {
        const struct fact *fact = fact_about(driver_facts, file);
        struct path path = path_of("%s/hw_counters/%s", adapter, file);
        scan_offer(scan,
                   &(struct offer){.group = path_of("%s_dev", label).text,
                                   .leaf = file,
                                   .unit = fact->unit,
                                   .about = fact->about,
                                   .place = place_of(scan, path.text),
                                   .term = {path.text, counter_of(NULL, DRIVER, file), 1, NULL}});
    }
}

static void scan_adapters(struct scan *scan)
{
    LISTING devices = walk_folder(&scan->walk, path_of("%s/" CLASS, scan->root).text);

    for (const char *device; (device = listing_next(&devices));) {
        struct label label = label_of("", device);
        if (!scan_wants(scan, path_of("%s_", label.text).text) && !scan_wants(scan, "all:") &&
            !scan_wants(scan, "local:"))
            continue;
        struct path adapter = path_of("%s/" CLASS "/%s", scan->root, device);
        LISTING numbers = walk_folder(&scan->walk, path_of("%s/ports", adapter.text).text);
        for (const char *number; (number = listing_next(&numbers));)
            scan_port(scan,
                      &(struct port){.device = device,
                                     .path = path_of("%s/ports/%s", adapter.text, number).text,
                                     .group = path_of("%s_%.8s", label.text, number).text});
        scan_device_level(scan, adapter.text, label.text);
    }
}

static struct catalog catalog = {.source = "infiniband", .scan = scan_adapters};

static int probe(char *reason, size_t size)
{
    struct walk walk;
    int count = catalog_count(&catalog, &walk);

    if (count)
        return count;
    if (walk.error)
        snprintf(reason, size, "cannot list %s: %s", walk.where.text, tare_error_text(walk.error));
    else
        snprintf(reason, size, "no adapter with counters under %s/" CLASS, tare_sysfs_root());
    return -ENODEV;
}

static int lookup(const char *name)
{
    int code = catalog_lookup(&catalog, name), length = (int)strcspn(name, ":");
    int bare = length - (int)strlen("_ext");

    if (code != -ENOENT || !name[length])
        return code;
    bool suffixed = bare > 0 && strncasecmp(name + bare, "_ext", strlen("_ext")) == 0;
    return catalog_lookup(&catalog, path_of("%.*s%s%s", suffixed ? bare : length, name,
                                            suffixed ? "" : "_ext", name + length)
                                        .text);
}

static void explain(const char *name)
{
    if (fnmatch("@(all|local|+([!:])_@(+([0-9])|ext|hw|dev)):*", name, FNM_EXTMATCH) == 0)
        catalog_explain(&catalog, name, CLASS);
}

COUNTER_SOURCE(infiniband, "Counters of InfiniBand, RoCE, Omni-Path, EFA and iWARP adapters");
