/* cray:FILE, for each file in the pm_counters of an HPE Cray node. */
#include "counters/classes/classes.h"
#include "counters/parse.h"

static const struct file_facts known_files[] = {
    {"energy", "J", "Energy used by the whole node", .gauge = false},
    {"power", "W", "Power of the whole node", .gauge = true},
    {"*_energy", "J", "Energy used by the part named", .gauge = false},
    {"*_power", "W", "Power of the part named", .gauge = true},
    {"*power_cap", "W", "The limit on power, or 0 for none", .gauge = true},
    {"*_temp", "C", "Temperature", .gauge = true},
    {"freshness", "scans", "Times that the values were renewed", .gauge = false},
    {"generation", "changes", "Times that a limit on power changed", .gauge = false},
    {"startup", "value", "Changes when the node's controller restarts", .gauge = true},
    {"raw_scan_hz", "Hz", "How often the values are renewed", .gauge = true},
    {"*", "value", "A value of the node's controller", .gauge = true},
};

/* "energy/cpu/0" for "cpu0_energy". */
static struct path extent_of(const char *file)
{
    int part = (int)strcspn(file, "0123456789_"), digits = (int)strspn(file + part, "0123456789");

    if (strcmp(file, "energy") == 0)
        return path_of("energy");
    return path_of("energy/%.*s%s%.*s", part, file, digits ? "/" : "", digits, file + part);
}

void scan_cray(struct scan *scan)
{
    struct path folder = path_of("%s/cray/pm_counters", scan->root);
    LISTING files = walk_folder(&scan->walk, folder.text);

    for (const char *file; (file = listing_next(&files));) {
        const struct file_facts *facts = facts_about(known_files, file);
        struct path extent = extent_of(file);
        scan_offer(scan, &(struct offer){
                             .group = "cray",
                             .leaf = file,
                             .unit = facts->unit,
                             .about = facts->about,
                             .location = "pm_counters",
                             .extent = strcmp(facts->unit, "J") == 0 ? extent.text : NULL,
                             .term.path = path_of("%s/%s", folder.text, file).text,
                             .term.counter = {.parse = parse_annotated,
                                              .gauge = facts->gauge,
                                              .renewal_ms = 100},
                         });
    }
}
