/* numa:NODE:FIELD, from the lines of a node's numastat. */
#include <fnmatch.h>

#include "base/array.h"
#include "counters/scan.h"

static const char *const fields[][2] = {
    {"numa_hit", "Pages allocated here, as was preferred"},
    {"numa_miss", "Pages allocated here although another node was preferred"},
    {"numa_foreign", "Pages allocated elsewhere although this node was preferred"},
    {"interleave_hit", "Interleaved pages allocated here, as was intended"},
    {"local_node", "Pages allocated here for a processor of this node"},
    {"other_node", "Pages allocated here for a processor of another node"},
};

void scan_numa(struct scan *scan)
{
    struct path folder = path_of("%s/devices/system/node", scan->root);
    LISTING nodes = walk_folder(&scan->walk, folder.text);

    for (const char *node; (node = listing_next(&nodes));) {
        struct path path = path_of("%s/%s/numastat", folder.text, node);
        for (size_t i = 0; i < COUNT_OF(fields) && fnmatch("node[0-9]*", node, 0) == 0; i++)
            scan_offer(scan, &(struct offer){.group = label_of("numa:", node).text,
                                             .leaf = fields[i][0],
                                             .unit = "pages",
                                             .about = fields[i][1],
                                             .place = node,
                                             .term = {path.text, {.key = fields[i][0]}, 1, NULL}});
    }
}
