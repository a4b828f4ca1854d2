/* block:DEVICE:FIELD, from the columns of a disk's or a partition's stat. */
#include <string.h>

#include "base/array.h"
#include "counters/scan.h"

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

static void offer_fields(struct scan *scan, const char *group, const char *device, const char *path)
{
    /* The kernel prints times in 32 bits. They are sums over a queue of up to 1,024 requests. */
    const uint64_t time_range = UINT64_C(1) << 32, time_wrap_ns = time_range / 1024 * 1000000;

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        bool time = strcmp(fields[i].unit, "ms") == 0;
        struct counter counter = {.column = fields[i].column,
                                  .gauge = strcmp(fields[i].name, "in_flight") == 0,
                                  .range = time ? time_range : 0,
                                  .wrap_ns = time ? time_wrap_ns : 0};
        scan_offer(scan, &(struct offer){.group = group,
                                         .leaf = fields[i].name,
                                         .unit = fields[i].unit,
                                         .about = fields[i].about,
                                         .place = device,
                                         .term = {path, counter, fields[i].scale, NULL}});
    }
}

void scan_block(struct scan *scan)
{
    /* Only the first has the partitions. */
    struct path folder = path_of("%s/class/block", scan->root);

    if (!path_exists(folder.text))
        folder = path_of("%s/block", scan->root);
    LISTING devices = walk_folder(&scan->walk, folder.text);
    for (const char *device; (device = listing_next(&devices));) {
        struct label group = label_of("block:", device);
        if (scan_wants(scan, group.text))
            offer_fields(scan, group.text, device, path_of("%s/%s/stat", folder.text, device).text);
    }
}
