/* thermal:TYPE:temp. Further zones of one type are TYPE-2, TYPE-3, ... in the firmware's order. */
#include <fnmatch.h>

#include "counters/classes/classes.h"

void scan_thermal(struct scan *scan)
{
    struct path folder = path_of("%s/class/thermal", scan->root);
    LISTING zones = walk_folder(&scan->walk, folder.text);

    for (const char *zone; (zone = listing_next(&zones));) {
        if (fnmatch("thermal_zone*", zone, 0) != 0)
            continue;
        struct line type = walk_line(&scan->walk, path_of("%s/%s/type", folder.text, zone).text);
        struct path path = path_of("%s/%s/temp", folder.text, zone);
        struct encoded_name group = encode_device("thermal:", type.text[0] ? type.text : zone);
        struct offer offer = {.group = group.text,
                              .leaf = "temp",
                              .unit = "millidegrees C",
                              .about = "Temperature",
                              .location = zone,
                              .term = {.path = path.text, .counter.gauge = true}};
        for (int number = 2; !scan_offer(scan, &offer); number++) {
            group = encode_device("thermal:", path_of("%s-%d", type.text, number).text);
            offer.group = group.text;
        }
    }
}
