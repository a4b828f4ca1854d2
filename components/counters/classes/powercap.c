/* powercap:ZONE:energy_uj, with a zone named by its own name under its parent's. Folder numbers do
 * not follow sockets. A second interface to the same zone, such as intel-rapl-mmio, comes first in
 * the name. */
#include <stdlib.h>
#include <string.h>

#include "counters/classes/classes.h"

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

/* A package holds its cores and uncore but not its memory. Any other zone, such as psys, is taken
 * to hold everything. */
static struct path extent_of(const char *name)
{
    if (!starts_with(name, "package-"))
        return path_of(strcmp(name, "dram") == 0 ? "energy/memory" : "energy");
    struct path place = path_of("%s", name + strlen("package-"));
    char *memory = strstr(place.text, ":dram");
    if (memory)
        *memory = '\0';
    for (char *mark = place.text; (mark = strpbrk(mark, "-:"));)
        *mark = '/';
    return path_of("energy/%s/%s", memory ? "memory" : "cpu", place.text);
}

/* With `copy`, the zone is not of intel-rapl, and may repeat one that is. */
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
    struct encoded_name group = encode_device("powercap:", name.text);
    struct path extent = extent_of(name.text);
    struct offer offer = {.group = group.text,
                          .leaf = "energy_uj",
                          .unit = "uJ",
                          .about = "Energy used",
                          .location = zone,
                          .extent = extent.text,
                          .last_resort = !starts_with(own, "package") && strcmp(own, "dram") != 0,
                          .term.path = path.text,
                          .term.counter = {.range = range,
                                           .wrap_ns = range * 1000 / most_watts,
                                           .outlives_file = range != 0,
                                           .renewal_ms = 1}};

    if (scan_offer(scan, &offer))
        return;
    /* The name is taken, so the interface's goes before it, or else the folder's. */
    offer.last_resort |= copy;
    int type = (int)strcspn(zone, ":");
    struct encoded_name typed =
        encode_device("powercap:", path_of("%.*s:%s", type, zone, name.text).text);
    offer.group = typed.text;
    if (copy && scan_offer(scan, &offer))
        return;
    struct encoded_name numbered =
        encode_device("powercap:", path_of("%s:%s", zone, name.text).text);
    offer.group = numbered.text;
    scan_offer(scan, &offer);
}

void scan_powercap(struct scan *scan)
{
    struct path class = path_of("%s/class/powercap", scan->root);
    LISTING zones = walk_folder(&scan->walk, class.text);

    /* The zones of intel-rapl come first, and so get the plain names. */
    for (const char *zone; (zone = listing_next(&zones));)
        if (starts_with(zone, "intel-rapl:"))
            offer_zone(scan, class.text, zone, false);
    zones.next = 0;
    for (const char *zone; (zone = listing_next(&zones));)
        if (!starts_with(zone, "intel-rapl:"))
            offer_zone(scan, class.text, zone, true);
}
