/* numa:NODE:FIELD, from the lines of a node's numastat. A huge page is one allocation. */
#include <fnmatch.h>

#include "counters/classes/classes.h"
#include "counters/parse.h"

static const struct {
    const char *name, *about;
} fields[] = {
    {"numa_hit", "Allocations here, as was preferred"},
    {"numa_miss", "Allocations here although another node was preferred"},
    {"numa_foreign", "Allocations elsewhere although this node was preferred"},
    {"interleave_hit", "Interleaved allocations here, as was intended"},
    {"local_node", "Allocations here for a processor of this node"},
    {"other_node", "Allocations here for a processor of another node"},
};

static bool parse_line(const struct counter *counter, const char *text, uint64_t *number)
{
    const char *key = fields[counter->field].name;

    while (*text && (!starts_with(text, key) || text[strlen(key)] != ' ')) {
        text = strchrnul(text, '\n');
        if (*text)
            text++;
    }
    return *text && parse_word(counter, text + strlen(key), number);
}

void scan_numa(struct scan *scan)
{
    struct path folder = path_of("%s/devices/system/node", scan->root);
    LISTING nodes = walk_folder(&scan->walk, folder.text);

    for (const char *node; (node = listing_next(&nodes));) {
        if (fnmatch("node[0-9]*", node, 0) != 0)
            continue;
        struct path path = path_of("%s/%s/numastat", folder.text, node);
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            scan_offer(scan,
                       &(struct offer){.group = encode_device("numa:", node).text,
                                       .leaf = fields[i].name,
                                       .unit = "allocations",
                                       .about = fields[i].about,
                                       .location = node,
                                       .term = {.path = path.text,
                                                .counter = {.parse = parse_line, .field = i}}});
    }
}
