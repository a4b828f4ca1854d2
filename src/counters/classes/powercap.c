/* powercap:ZONE:energy_uj, with a zone named by its own name under its parent's. Folder numbers do
 * not follow sockets. A second interface to the same zone, such as intel-rapl-mmio, comes first in
 * the name. */
#include <stdlib.h>
#include <string.h>

#include "counters/scan.h"

/* "package-0:dram" for the folder "intel-rapl:0:1". */
static struct path name_of(struct scan *scan, const char *class, const char *zone)
{
    struct path name = {""};

    for (const char *end = strchr(zone, ':'); *end;) {
        end = strchrnul(end + 1, ':');
        struct path file = path_of("%s/%.*s/name", class, (int)(end - zone), zone);
        name = path_of("%s%s%s", name.text, name.text[0] ? ":" : "",
                       walk_line(&scan->walk, file.text).text);
    }
    return name;
}

static void offer_zone(struct scan *scan, const char *class, const char *zone, bool copy)
{
    const uint64_t most_watts = 1000;
    struct path path = path_of("%s/%s/energy_uj", class, zone);

    if (!strchr(zone, ':') || !path_exists(path.text))
        return;
    struct path name = name_of(scan, class, zone);
    const char *own = strrchr(name.text, ':') ? strrchr(name.text, ':') + 1 : name.text;
    struct path limit = path_of("%s/%s/max_energy_range_uj", class, zone);
    uint64_t range = strtoull(walk_line(&scan->walk, limit.text).text, NULL, 10);
    struct label group = label_of("powercap:", name.text);
    struct offer offer = {
        .group = group.text,
        .leaf = "energy_uj",
        .unit = "uJ",
        .about = "Energy used",
        .place = zone,
        /* A package holds its cores and uncore but not its memory, and psys holds everything. */
        .mirror = strncmp(own, "package", strlen("package")) != 0 && strcmp(own, "dram") != 0,
        .term = {path.text, {.range = range, .wrap_ns = range * 1000 / most_watts}, 1, NULL}};

    if (scan_offer(scan, &offer))
        return;
    offer.mirror |= copy;
    int type = (int)strcspn(zone, ":");
    struct label typed = label_of("powercap:", path_of("%.*s:%s", type, zone, name.text).text);
    offer.group = typed.text;
    if (copy && scan_offer(scan, &offer))
        return;
    struct label numbered = label_of("powercap:", path_of("%s:%s", zone, name.text).text);
    offer.group = numbered.text;
    scan_offer(scan, &offer);
}

void scan_powercap(struct scan *scan)
{
    struct path class = path_of("%s/class/powercap", scan->root);
    LISTING zones = walk_folder(&scan->walk, class.text);

    for (int copies = 0; copies < 2; copies++, zones.next = 0)
        for (const char *zone; (zone = listing_next(&zones));)
            if ((strncmp(zone, "intel-rapl:", strlen("intel-rapl:")) != 0) == copies)
                offer_zone(scan, class.text, zone, copies);
}
