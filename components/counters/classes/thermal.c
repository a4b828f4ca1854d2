/* thermal:TYPE:temp. Further zones of one type are TYPE-2, TYPE-3, ... in the firmware's order. */
#include <fnmatch.h>

#include "counters/scan.h"

void scan_thermal(struct scan *scan)
{
    struct path folder = path_of("%s/class/thermal", scan->root);
    LISTING zones = walk_folder(&scan->walk, folder.text);

    for (const char *zone; (zone = listing_next(&zones));) {
        if (fnmatch("thermal_zone*", zone, 0) != 0)
            continue;
        struct line type = walk_line(&scan->walk, path_of("%s/%s/type", folder.text, zone).text);
        struct path path = path_of("%s/%s/temp", folder.text, zone);
        struct label group = label_of("thermal:", type.text[0] ? type.text : zone);
        struct offer offer = {.group = group.text,
                              .leaf = "temp",
                              .unit = "millidegrees C",
                              .about = "Temperature",
                              .place = zone,
                              .term = {path.text, {.gauge = true}, 1, NULL}};
        for (int twin = 2; !scan_offer(scan, &offer); twin++) {
            group = label_of("thermal:", path_of("%s-%d", type.text, twin).text);
            offer.group = group.text;
        }
    }
}
