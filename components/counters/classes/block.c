/* block:DEVICE:FIELD, from the columns of a disk's or a partition's stat. */
#include <ctype.h>

#include "counters/classes/classes.h"
#include "counters/classes/layers.h"
#include "counters/parse.h"

enum {
    SECTOR = 512 /* in this file, whatever the device's own sector size */
};

static const struct {
    const char *name;
    unsigned column, scale;
    const char *unit, *about;
} fields[] = {
    {"read_ios", 1, 1, "requests", "Reads completed"},
    {"read_merges", 2, 1, "requests", "Reads merged into another"},
    {"read_sectors", 3, 1, "512-byte sectors", "Sectors read"},
    {"read_bytes", 3, SECTOR, "bytes", "Bytes read"},
    {"read_ticks", 4, 1, "ms", "Time that reads waited, summed"},
    {"write_ios", 5, 1, "requests", "Writes completed"},
    {"write_merges", 6, 1, "requests", "Writes merged into another"},
    {"write_sectors", 7, 1, "512-byte sectors", "Sectors written"},
    {"write_bytes", 7, SECTOR, "bytes", "Bytes written"},
    {"write_ticks", 8, 1, "ms", "Time that writes waited, summed"},
    {"in_flight", 9, 1, "requests", "Requests now under way"},
    {"io_ticks", 10, 1, "ms", "Time with a request under way"},
    {"time_in_queue", 11, 1, "ms", "Time that all requests waited, summed"},
    {"discard_ios", 12, 1, "requests", "Discards completed"},
    {"discard_merges", 13, 1, "requests", "Discards merged into another"},
    {"discard_sectors", 14, 1, "512-byte sectors", "Sectors discarded"},
    {"discard_bytes", 14, SECTOR, "bytes", "Bytes discarded"},
    {"discard_ticks", 15, 1, "ms", "Time that discards waited, summed"},
    {"flush_ios", 16, 1, "requests", "Flushes completed"},
    {"flush_ticks", 17, 1, "ms", "Time that flushes waited, summed"},
};

static const char *after_word(const char *text)
{
    text += strspn(text, WHITE_SPACE);
    return text + strcspn(text, WHITE_SPACE);
}

static bool parse_column(const struct counter *counter, const char *text, uint64_t *number)
{
    for (unsigned column = 1; column < counter->field; column++)
        text = after_word(text);
    return parse_word(counter, text, number);
}

/* Kernels have 11, 15 or 17, and distributions carry the later ones back to older versions. */
static unsigned columns_of(struct scan *scan, const char *path)
{
    struct line line = walk_line(&scan->walk, path);
    unsigned columns = 0;

    for (const char *text = line.text; !parse_is_end(text); text = after_word(text))
        columns++;
    return columns;
}

static struct path folder_of_devices(const char *root)
{
    /* Only the first has the partitions. */
    struct path folder = path_of("%s/class/block", root);

    return path_exists(folder.text) ? folder : path_of("%s/block", root);
}

/* The disk of a partition, or of one path to an NVMe namespace; otherwise empty. */
static struct path whole_of(const char *folder, const char *device)
{
    int length = (int)strlen(device), controller = 0, namespace = 0;

    /* "nvme0c1n2" is a path to "nvme0n2". */
    sscanf(device, "nvme%*[0-9]%nc%*[0-9]%n", &controller, &namespace);
    if (namespace)
        return path_of("%.*s%s", controller, device, device + namespace);
    if (!path_exists(path_of("%s/%s/partition", folder, device).text))
        return (struct path){""};
    /* "sda1" is on "sda", and "nvme0n1p2" on "nvme0n1". */
    while (length > 1 && isdigit((unsigned char)device[length - 1]))
        length--;
    if (length > 1 && device[length - 1] == 'p' && isdigit((unsigned char)device[length - 2]))
        length--;
    return path_of("%.*s", length, device);
}

/* A RAID or a volume lies within each of its slaves. */
static struct lower_devices lower_of(const char *folder, const char *device)
{
    return (struct lower_devices){
        .whole = whole_of(folder, device),
        .listing = walk_folder(NULL, path_of("%s/%s/slaves", folder, device).text),
        .prefix = ""};
}

static void write_extent(const struct native_event *event, FILE *out)
{
    layers_write_extent(event, folder_of_devices(tare_sysfs_root()).text, lower_of, out);
}

static void offer_fields(struct scan *scan, const char *group, const char *device, const char *path,
                         unsigned columns)
{
    /* The kernel prints times in 32 bits. They are sums over a queue of up to 1,024 requests. */
    const uint64_t time_range = UINT64_C(1) << 32,
                   time_wrap_ns = time_range / 1024 * COUNTER_NS_PER_MS;

    for (size_t i = 0; i < COUNT_OF(fields) && fields[i].column <= columns; i++) {
        bool time = strcmp(fields[i].unit, "ms") == 0;
        struct counter counter = {.parse = parse_column,
                                  .field = fields[i].column,
                                  .gauge = strcmp(fields[i].name, "in_flight") == 0,
                                  .range = time ? time_range : 0,
                                  .wrap_ns = time ? time_wrap_ns : 0};
        scan_offer(scan, &(struct offer){
                             .group = group,
                             .leaf = fields[i].name,
                             .unit = fields[i].unit,
                             .about = fields[i].about,
                             .location = device,
                             .extent = fields[i].scale == SECTOR ? fields[i].name : NULL,
                             .write_extent = write_extent,
                             .term = {.path = path, .counter = counter, .scale = fields[i].scale}});
    }
}

void scan_block(struct scan *scan)
{
    struct path folder = folder_of_devices(scan->root);
    LISTING devices = scan_folder(scan, folder.text);
    bool alike = path_is_sysfs(folder.text); /* one kernel gives all disks the same columns */
    unsigned columns = 0;

    for (const char *device; (device = listing_next(&devices));) {
        struct encoded_name group = encode_device("block:", device);
        struct path path = path_of("%s/%s/stat", folder.text, device);
        if (!scan_wants(scan, group.text))
            continue;
        /* A field that is asked for by name gets its error when it is added. */
        if (scan->wanted)
            columns = UINT_MAX;
        else if (!alike || !columns)
            columns = columns_of(scan, path.text);
        offer_fields(scan, group.text, device, path.text, columns);
    }
}
